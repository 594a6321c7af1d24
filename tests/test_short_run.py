"""What CI leaves out is skipped in the open, and leaves no value of a parameter untested."""

import re
import sys

import pytest
from harness import ROOT

CASES = """
import pytest

@pytest.mark.matrix
@pytest.mark.parametrize("letter", "ab")
@pytest.mark.parametrize("digit", "123")
def test_matrix(letter, digit): pass

@pytest.mark.slow(but=["3.1"])
@pytest.mark.parametrize("version", ["3.1", "3.10"])
def test_versions(version): pass

@pytest.mark.slow
def test_long(): pass

def test_usual(): pass
"""


@pytest.fixture
def run(mleak):
    def run_cases(*options):
        (mleak.folder / "test_cases.py").write_text(CASES)
        command = [sys.executable, "-B", "-m", "pytest", "-v", "-p", "short_run", *options]
        output = mleak.untraced(*command, PYTHONPATH=ROOT / "tests", PYTEST_DISABLE_PLUGIN_AUTOLOAD=1).stdout
        return set(re.findall(r"::test_(\S+) PASSED", output)), output.count("SKIPPED")

    return run_cases


def test_the_short_run_has_each_value_and_the_named_cases(run):
    assert run() == ({"matrix[1-a]", "matrix[2-b]", "matrix[3-a]", "versions[3.1]", "usual"}, 5)


def test_the_slow_run_has_everything(run):
    passed, skipped = run("--slow")
    assert (len(passed), skipped) == (10, 0)


def test_a_case_of_a_matrix_can_be_asked_for(run):
    assert run("-k", "2-a") == ({"matrix[2-a]"}, 0)
