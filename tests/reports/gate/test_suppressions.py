"""Suppression files."""

import sys

import pytest
from reports_support import BLOCK, JOB, STEPS, check_schema, compile_job


def check(mleak, text, *arguments, status):
    (mleak.folder / "known.supp").write_bytes(text if isinstance(text, bytes) else text.encode())
    return mleak.command("check", "--suppressions=known.supp", *arguments, status=status)


@pytest.mark.parametrize(
    "pattern",
    ["load", "oa", "^load$", "l*d", "main", "job.py", "job.py:load", "job.py:8", "./job.py:lo*", "*.py:8"],
)
def test_a_pattern_that_matches(mleak, packed, pattern):
    text = check(mleak, f"leak:{pattern}\n", packed(), status=0).stdout
    assert text.startswith("mleak: no new leak")
    assert f"from job.py:8 in load: suppressed by leak:{pattern} (known.supp:1)" in text


@pytest.mark.parametrize(
    "pattern", ["^oad", "^loa$", "l?ad", "job.py:main", "job.py:20", "job.py:80", "ob.py:load", "job.py:loa"]
)
def test_a_pattern_that_does_not_is_named(mleak, packed, pattern):
    text = check(mleak, f"\nleak:{pattern}\n", packed(), status=1).stdout
    assert f"unused suppression: known.supp:2: leak:{pattern} matched nothing" in text


@pytest.mark.parametrize(
    "pattern", ["fill_cache", "fill_cache(int)", "job.c", "/job$", "job.c:8", "job:fill_cache"]
)
def test_native_functions_files_and_modules(mleak, pattern):
    mleak.trace(compile_job(mleak), MLEAK_REPORT=0)
    assert "suppressed by" in check(mleak, f"leak:{pattern}", status=0).stdout


@pytest.mark.parametrize(
    "saved",
    [
        b"# why\r\n\r\nleak:^load$\r\n",
        b"# why\r\rleak:^load$\r",
        b"\xef\xbb\xbf\n\nleak:^load$",
        b"\n \t\n  Leak : ^load$ \xc2\xa0 # why\n",
        "\ufeff# why\r\n\r\nleak:^load$\r\n".encode("utf-16-le"),
        "\ufeff# why\r\n\r\nleak:^load$\r\n".encode("utf-16-be"),
        b"# caf\xe9\n\nleak:^load$\n",
    ],
    ids=repr,
)
def test_files_as_people_save_them(mleak, packed, saved):
    assert "suppressed by leak:^load$ (known.supp:3)" in check(mleak, saved, packed(), status=0).stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("leak:a\r\n\r\nrace:b\r\n", "known.supp:3: `race:b` is not a suppression"),
        ("load", "known.supp:1: `load` is not a suppression"),
        ("\nleak: # later", "known.supp:2: `leak:` has no pattern"),
        ("leak:a\0", "known.supp is not a text file"),
        ("leak:" + "a" * 5000, "longer than the limit of 4,096 bytes"),
        ("leak:a\n" * 10001, "known.supp:10001: `leak:a` is past the limit of 10,000"),
        ("\n" * (1 << 20) + "\n", "larger than the limit of 1 MiB"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_reported_with_its_number(mleak, packed, text, message):
    assert message in check(mleak, text, packed(), status=2).stderr


def test_a_file_without_end_is_refused(mleak, packed):
    assert "limit of 1 MiB" in mleak.command("check", packed(), "--suppressions=/dev/zero", status=2).stderr


def test_one_leak_does_not_hide_another_on_its_line(mleak):
    library = "#include <stdlib.h>\nvoid *known(void) { return malloc(512 << 10); }\n"
    compile_job(mleak, library + "void *fresh(void) { return malloc(256 << 10); }\n", "-shared", name="two.c")
    job = JOB.replace('bytes(0 if "fixed" in sys.argv else 256 << 10)', "(two.known(), two.fresh())")
    (mleak.folder / "job.py").write_text(job.replace("kept = []", "kept, two = [], ctypes.CDLL('./two')"))
    mleak.trace(sys.executable, "job.py", MLEAK_REPORT=0)
    assert len(mleak.report()["findings"]) == 1
    check(mleak, "leak:^known$\nleak:nothing", status=1)
    report = check_schema(mleak.report("--suppressions=known.supp"))
    (finding,), (excused,) = report["findings"], report["excused"]
    assert (finding["stack"][0]["function"], excused["stack"][0]["function"]) == ("fresh", "known")
    assert finding["bytes"] == pytest.approx(STEPS * BLOCK, rel=0.01)
    assert excused["bytes"] == 2 * STEPS * BLOCK
    assert excused["suppression"] == {"file": "known.supp", "line": 1, "entry": "leak:^known$"}
    assert report["unused_suppressions"] == [{"file": "known.supp", "line": 2, "entry": "leak:nothing"}]


def test_a_written_file_suppresses_those_leaks_and_no_others(mleak, packed):
    written = mleak.command("report", packed(), "--format=suppressions").stdout
    assert written.endswith("\nleak:job.py:load\n")
    assert "unused" not in check(mleak, written, packed(), status=0).stdout
    assert "1 new leak" in check(mleak, written, packed("files"), status=1).stdout


def test_a_file_is_written_for_hostile_names_too(mleak, hostile):
    written = mleak.command("report", hostile, "--format=suppressions").stdout
    assert "unused" not in check(mleak, written, hostile, status=0).stdout


def test_a_file_that_is_in_use_is_not_written_over(mleak, packed):
    done = check(mleak, "leak:load", packed(), "--format=suppressions", "-o", "./known.supp", status=2)
    assert "would lose its entries" in done.stderr
    assert (mleak.folder / "known.supp").read_text() == "leak:load"
