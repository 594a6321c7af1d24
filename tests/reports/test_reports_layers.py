"""The folders of reports/ depend one way, and only load/ knows a capture's layout."""

import functools
import re

import pytest
from harness import ROOT

# A folder may include those of the rows above its own.
LAYERS = [
    ["support"],
    ["model"],
    ["load", "symbols", "gate", "render", "doctor"],
    ["analysis", "pack"],
    ["commands"],
]
DEPTH = {folder: depth for depth, row in enumerate(LAYERS) for folder in row}
FOLDERS = sorted(path.name for path in (ROOT / "reports").iterdir() if path.is_dir())


@functools.cache
def includes_of(path):
    """Direct or not."""
    direct = [ROOT / name for name in re.findall(r'^#include "(.+)"', path.read_text(), re.M)]
    return set(direct).union(*map(includes_of, direct))


def included_by(folder):
    files = (ROOT / "reports" / folder).glob("*.[ch]")
    return {header.relative_to(ROOT) for path in files for header in includes_of(path)}


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_includes_only_lower_layers(folder):
    used = {header.parts[1] for header in included_by(folder) if header.parts[0] == "reports"}
    assert {other for other in used if DEPTH[other] >= DEPTH[folder]} == {folder}


def test_only_load_sees_the_layout_of_a_capture():
    layout = "capture/format.h"
    assert [folder for folder in FOLDERS if layout in map(str, included_by(folder))] == ["load"]
