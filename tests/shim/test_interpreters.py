"""What an interpreter is called, and how it was built, must not change the verdict."""

import shutil
from pathlib import Path

import pytest
from harness import PROGRAMS, blames, header_field, held_by

VERDICT = PROGRAMS / "verdict"


@pytest.mark.parametrize("name", ["trainer", "bash"])
@pytest.mark.parametrize("case", ["freed_at_return", "daemon_holds_batch", "slow_exit_handler"])
def test_a_renamed_interpreter_is_judged_as_any_other(mleak, python_of, name, case):
    python = Path(python_of("python3.12")).resolve()
    reports = []
    for program in (python, shutil.copy(python, mleak.folder / name)):
        mleak.trace(program, VERDICT / f"{case}.py", PYTHONHOME=python.parent.parent)
        reports.append(mleak.report())
    usual, renamed = [(report["verdict"], len(report["findings"])) for report in reports]
    assert renamed == usual
    assert renamed[0] == header_field(VERDICT / f"{case}.py", "Expect").split()[0]


def test_a_program_that_embeds_python_is_judged_after_python_ends(mleak, build, python_of):
    home = Path(python_of("python3.12")).resolve().parent.parent
    library = home / "lib/libpython3.12.so"
    if not library.exists():
        pytest.skip("this Python has no shared library")
    program = build("embeds_python.c", library, f"-Wl,-rpath,{library.parent}", output="python-server")
    mleak.trace(program, PYTHONHOME=home)
    assert blames(mleak.report()["findings"][0], PROGRAMS / "embeds_python.c")


@pytest.mark.parametrize("version", ["3.13t", "3.14t", "3.15"])
@pytest.mark.parametrize("case", ["freed_at_return", "in_a_thread"])
@pytest.mark.parametrize("fixed", [False, True])
def test_a_leak_is_on_its_line_and_counts_once(mleak, python_of, version, case, fixed):
    source = VERDICT / f"{case}.py"
    mleak.trace(python_of(f"python{version}"), source, *["fixed"] * fixed)
    report = mleak.report()
    assert [blames(finding, source) for finding in report["findings"]] == [True] * (not fixed)
    assert report["losses"] == report["notes"] == []


@pytest.mark.parametrize(
    ("version", "allocator"), [("3.14t", "debug"), ("3.14t", "mimalloc"), ("3.14", "mimalloc")]
)
def test_objects_count_once_in_mimalloc(mleak, python_of, version, allocator):
    case = PROGRAMS / "survival/small_objects.py"
    mleak.trace(python_of(f"python{version}"), case, MLEAK_EXACT=1, PYTHONMALLOC=allocator)
    assert 1000 <= held_by(mleak.report("--all"), "leak_references", field="count") < 1100
