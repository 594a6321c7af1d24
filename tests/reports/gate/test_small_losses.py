"""A few bytes that a program of the system's loses."""

import shutil

import pytest
from reports_support import check_schema, compile_job, tool

LOSES_A_BLOCK = """\
#include <stdlib.h>

void *volatile block;

char *textdomain(const char *name) /* gcc calls it */
{
    for (int i = 0; i < 2; i++)
        block = malloc(100);
    block = NULL;
    return (char *)name;
}
"""


@pytest.fixture
def gcc(mleak):
    """A command that loses blocks on several lines."""
    command = (tool("gcc"), "-E", "-xc", "/dev/null")
    mleak.command("run", "--", *command)
    if not mleak.report()["findings"]:
        pytest.skip("this gcc loses nothing")
    return command


def test_they_are_one_short_finding_that_names_its_excuse(mleak, gcc):
    lines = mleak.command("check", status=1).stdout.splitlines()
    assert lines[0].startswith("mleak: 1 small leak in `gcc")
    assert lines[2].startswith("1. A little memory is lost in an installed program: ")
    assert len(lines) == 5
    assert "--max-growth 1MiB excuses it" in lines[3]
    mleak.command("check", "--max-growth", "1MiB")
    (finding,) = check_schema(mleak.report())["findings"]
    assert (finding["kind"], finding["cause"]) == ("leak", "small_loss")


@pytest.mark.usefixtures("gcc")
def test_each_line_keeps_the_id_that_it_has_alone(mleak):
    (joined,) = mleak.report()["findings"]
    apart = mleak.report("--floor=1")["findings"]
    assert not any("cause" in finding for finding in apart)
    ids = [[finding["id"], *finding.get("related_ids", [])] for finding in (joined, *apart)]
    assert sorted(ids[0]) == sorted(id for some in ids[1:] for id in some)
    mleak.command("report", "--floor=1", "--format=baseline", "-o", "known.json")
    assert "no new leak" in mleak.command("check", "--baseline=known.json").stdout


def test_the_users_own_program_is_never_one_though_it_has_no_symbols(mleak):
    job = compile_job(mleak, LOSES_A_BLOCK + "int main(void) { return !!textdomain(0); }", "-s")
    assert "1. Host memory is lost: " in mleak.command("run", "--check", "--", job, status=1).stderr


def test_nor_is_a_copy_outside_the_systems_folders(mleak, gcc):
    mleak.command("run", "--", shutil.copy(gcc[0], mleak.folder), *gcc[1:], status=None)
    assert not any("cause" in finding for finding in mleak.report()["findings"])


def test_the_users_library_in_an_installed_program_has_a_finding_of_its_own(mleak, gcc):
    library = compile_job(mleak, LOSES_A_BLOCK, "-shared", "-fPIC", "-s", name="own.c")
    mleak.trace(*gcc, LD_PRELOAD=f"{mleak.shim}:{library}", MLEAK_REPORT=0)
    causes = {
        finding["culprit"]["module"] == "own": finding.get("cause") for finding in mleak.report()["findings"]
    }
    assert causes == {True: None, False: "small_loss"}
    assert "Host memory is lost: " in mleak.command("check", "--max-growth=1MiB").stdout
