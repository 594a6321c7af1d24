"""The reader of CPython's structures, without the shim."""

import os
import subprocess

import pytest
from harness import PROGRAMS, ROOT

SOURCES = sorted((ROOT / "cpython").glob("*.c"))


@pytest.mark.slow(but=["3.6", "3.12", "3.15", "3.14t"])
def test_the_layout_table_matches_real_headers(each_python, build):
    asked = "import sysconfig; print(sysconfig.get_path('include'), sysconfig.get_python_version())"
    headers, version = subprocess.check_output([each_python, "-c", asked], text=True).split()
    if not os.path.exists(f"{headers}/Python.h"):
        pytest.skip(f"Python {version} has no headers here")
    check = build(
        "python_layout_check.c",
        "-isystem",
        headers,
        *SOURCES,
        output=os.path.basename(headers),
    )
    assert subprocess.check_output(check) == b"ok\n"


def test_another_process_reads_the_frames_that_python_itself_lists(mleak, each_python, build):
    reader = build("print_python_stack.c", *SOURCES)
    done = mleak.untraced(each_python, PROGRAMS / "shows_its_stack.py", reader, LANG="C.UTF-8")
    read, expected = (part.splitlines() for part in done.stdout.split("--\n"))
    assert read == expected
    assert [line.split()[0] for line in read] == ["größe", "<lambda>", "読む", "<module>"]


def test_memory_that_cannot_be_read_gives_no_frames(mleak, build):
    reader = build("print_python_stack.c", *SOURCES)
    assert mleak.untraced(reader, 312, 0, 4096, 4096).stdout == ""
    assert "unknown version" in mleak.untraced(reader, 313, 4096, 4096, 4096, status=1).stderr
