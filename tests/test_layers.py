"""Folders include only downwards, and no files call each other in a circle. See docs/architecture.md."""

import functools
import graphlib
import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, exports

# Each part's folders, from the bottom up. A folder may include those before it, but not one in its own tuple.
LAYERS = {
    "capture": ["."],
    "cpython": ["."],
    "common": ["."],
    "heap": ["process", "blocks", "graph", "keepers", "live"],
    "shim": [
        *["base", "writer", ("clock", "stack"), "sites", "tables", "gauges", ("search", "snapshot")],
        *["tracker", "process", ("hooks/cuda", "include/mleak"), "hooks", "."],
    ],
    "reports": [
        *["support", "model", ("load", "symbols", "gate", "render", "doctor"), ("analysis", "pack")],
        *["commands", "."],
    ],
    "allocator": ["include/mleak", "base", "backends", "core", "adapters"],
    "io": [
        *[
            "include/mleak",
            "base",
            "remote/base",
            "remote/http",
            "remote/auth",
            "remote/store",
            "remote/files",
        ],
        *[("local", "ram", "remote"), "schemes", "stream", "paths"],
    ],
}
OTHER_PARTS = {
    "common": {"capture"},
    "shim": {"capture", "common", "cpython"},
    "heap": {"capture", "common", "cpython"},
    "reports": {"capture", "common", "cpython", "heap"},
    "allocator": {"common"},
    "io": {"common"},
}
DEPTH = {
    Path(part, folder): depth
    for part, rows in LAYERS.items()
    for depth, row in enumerate(rows)
    for folder in ([row] if isinstance(row, str) else row)
}


def sources_of(part):
    return [path.relative_to(ROOT) for path in sorted((ROOT / part).rglob("*.[chS]"))]


@functools.cache
def includes_of(path):
    return [Path(name) for name in re.findall(r'^#include "(.+)"', (ROOT / path).read_text(), re.M)]


def may_include(source, header):
    if source.parts[0] != header.parts[0]:
        return header.parts[0] in OTHER_PARTS.get(source.parts[0], ())
    return header.parent == source.parent or DEPTH[header.parent] < DEPTH[source.parent]


@pytest.mark.parametrize("part", LAYERS)
def test_folders_include_only_lower_layers(part):
    sources = sources_of(part)
    assert {source.parent for source in sources} == {folder for folder in DEPTH if folder.parts[0] == part}
    pairs = [(source, header) for source in sources for header in includes_of(source)]
    assert [
        f"{source} includes {header}" for source, header in pairs if not may_include(source, header)
    ] == []


@functools.cache
def sees_layout(path):
    return path == Path("capture/format.h") or any(map(sees_layout, includes_of(path)))


def test_only_load_sees_the_layout_of_a_capture():
    assert {source.parent.name for source in sources_of("reports") if sees_layout(source)} == {"load"}


@functools.cache
def libc_functions():
    return set(exports(subprocess.check_output(["gcc", "-print-file-name=libc.so.6"], text=True).strip()))


def find_circle(objects):
    """Some object files that need each other, or nothing. The shim's own calls to a hook count as libc's."""
    definer, needs = {}, {}
    for path in objects:
        listing = subprocess.check_output(["gcc-nm", "--extern-only", "--portability", path], text=True)
        symbols = [line.split()[:2] for line in listing.splitlines()]
        needs[path] = {name for name, kind in symbols if kind == "U"} - libc_functions()
        definer |= {name: path for name, kind in symbols if kind not in "Uvw"}
    graph = {path: {definer[name] for name in names & definer.keys()} for path, names in needs.items()}
    assert any(graph.values()), "nm found no call from one file to another"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return sorted({path.name for path in error.args[1]})
    return []


@pytest.mark.parametrize("part", ["common", "shim", "heap", "reports", "allocator", "io"])
def test_no_files_call_each_other_in_a_circle(request, part):
    # Not every object in the folder: those of files that have moved stay behind.
    commands = json.loads((request.config.option.build / "compile_commands.json").read_text())
    objects = [
        Path(each["directory"], re.search(r" -o (\S+)", each["command"])[1])
        for each in commands
        if Path(each["directory"]) == request.config.option.build.resolve() / part
    ]
    assert find_circle(objects) == []


def test_a_circle_is_found(tmp_path):
    calls = {"top": "first", "first": "second", "second": "third", "third": "first"}
    for name, called in calls.items():
        (tmp_path / f"{name}.c").write_text(f"int {called}(void); int {name}(void) {{ return {called}(); }}")
    subprocess.run(["gcc", "-flto", "-c", *tmp_path.glob("*.c")], cwd=tmp_path, check=True)
    assert find_circle(list(tmp_path.glob("*.o"))) == ["first.o", "second.o", "third.o"]
