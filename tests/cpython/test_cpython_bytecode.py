"""The reader of loops, counters and drops. Each interpreter runs the files in checks/ on its own frames."""

import ctypes
import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

SOURCES = sorted((ROOT / "cpython").glob("*.c"))
CHECKS = Path(__file__).parent / "checks"
GUARDS = ("-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", "-fstack-protector-all")


@pytest.fixture
def library(build):
    return build("python_loops.c", "-shared", "-fPIC", *GUARDS, *SOURCES)


def test_the_opcode_tables_match_the_interpreter(each_python, library):
    described = subprocess.check_output([each_python, ROOT / "scripts/opcode_tables.py", "--describe"])
    version, opcodes = json.loads(described)
    header = (ROOT / "cpython/opcodes.h").read_text()
    kinds, directions = (re.findall(rf"CPYTHON_{prefix}_(\w+)", header) for prefix in ("OP", "JUMPS"))
    look_up = ctypes.CDLL(library).cpython_opcode
    look_up.restype = ctypes.POINTER(ctypes.c_uint8 * 7)
    for number, (kind, direction, *numbers) in enumerate(opcodes):
        expected = [kinds.index(kind), directions.index(direction), *(each % 256 for each in numbers)]
        assert list(look_up(version, number).contents) == expected, number


@pytest.mark.parametrize("file", ["loops", "counters", "drops"])
def test_running_frames_read_as_their_source_says(mleak, library, each_python, file):
    assert mleak.untraced(each_python, "-B", CHECKS / f"{file}.py", INSPECTOR=library).stdout


@pytest.mark.slow(but=["3.6", "3.10", "3.15"])
def test_the_standard_library_has_the_loops_of_its_syntax_trees(mleak, library, each_python):
    assert mleak.untraced(each_python, "-B", CHECKS / "library_loops.py", INSPECTOR=library).stdout
