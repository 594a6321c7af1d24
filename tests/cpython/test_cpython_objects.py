"""The reader of objects and references. Each interpreter runs the files in checks/ on its own memory."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT

SOURCES = sorted((ROOT / "cpython").glob("*.c"))
CHECKS = Path(__file__).parent / "checks"
# Traps need no runtime library, which an interpreter could not load late.
GUARDS = ("-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", "-fstack-protector-all")


@pytest.fixture
def python(each_python):
    if subprocess.run([each_python, "-c", "import sys; sys.exit(sys.version_info < (3, 9))"]).returncode:
        pytest.skip("objects are read from 3.9 on")
    return each_python


@pytest.fixture
def check(mleak, build):
    inspector = build("python_inspector.c", "-shared", "-fPIC", *GUARDS, *SOURCES)

    def run(python, file):
        """Returns the names of the checks that the file has passed."""
        return mleak.untraced(python, "-B", CHECKS / f"{file}.py", INSPECTOR=inspector).stdout.split()

    return run


def test_the_layout_of_objects_matches_real_headers(python, build):
    asked = "import sysconfig; print(sysconfig.get_path('include'))"
    headers = subprocess.check_output([python, "-c", asked], text=True).strip()
    if not os.path.exists(f"{headers}/Python.h"):
        pytest.skip(f"{python} has no headers here")
    tables = (ROOT / "cpython/object_layout.c", ROOT / "cpython/known_types.c")
    output = f"objects-{os.path.basename(headers)}"
    program = build("python_object_layout_check.c", "-isystem", headers, *tables, output=output)
    assert subprocess.check_output(program) == b"ok\n"


@pytest.mark.parametrize("file", ["containers", "attributes", "scopes"])
def test_references_have_the_names_that_the_program_gave_them(check, python, file):
    assert check(python, file)


@pytest.mark.slow(but=["3.9", "3.14t"])
def test_a_whole_heap_reads_as_the_collector_sees_it(check, python):
    assert check(python, "whole_heap")


@pytest.mark.slow(but=["3.12", "3.14t"])
def test_damaged_memory_never_crashes_or_hangs_the_reader(check, python):
    assert check(python, "damage")


def test_numpy_arrays_give_their_buffer_base_and_objects(check):
    pytest.importorskip("numpy")
    assert check(sys.executable, "numpy_arrays")
