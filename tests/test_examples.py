"""docs/examples.md is true: each program gets the report that is shown, and its fix cures it."""

import re
import shlex

import pytest
from harness import ROOT

SECTIONS = (ROOT / "docs/examples.md").read_text().split("\n## ")[1:]
ENVIRONMENTS = {"import torch": "torch", "import jax": "jobs"}
FIGURE = re.compile(r"(about )?(?<![\w:.])\d[\d,.]*( [KMG]iB)?|[▁-█]+")


def block(section, language):
    (text,) = re.findall(rf"^```{language}\n(.*?)^```$", section, re.M | re.S)
    return text


def file_of(section):
    return block(section, "python").split()[1]


def environment_of(section):
    return next((name for line, name in ENVIRONMENTS.items() if line in section), "python")


def without_figures(line):
    """Lines of source stay as they are, and so do the numbers of lines."""
    return line if line.startswith(" " * 7) else FIGURE.sub("N", line)


def apply_diff(program, diff):
    before, after = (
        "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in sides)
        for sides in (" -", " +")
    )
    assert program.count(before) == 1
    return program.replace(before, after)


@pytest.mark.parametrize(
    "section",
    [
        pytest.param(
            section,
            id=file_of(section),
            marks=[] if environment_of(section) == "python" else pytest.mark.frameworks,
        )
        for section in SECTIONS
    ],
)
def test_the_report_is_as_shown_and_the_fix_works(mleak, python_of, section):
    command, *shown = block(section, "console").splitlines()
    python = python_of(environment_of(section))
    arguments = [python if word == "python" else word for word in shlex.split(command)[2:]]
    program = mleak.folder / file_of(section)
    mleak.variables["OMP_NUM_THREADS"] = "1"

    program.write_text(block(section, "python"))
    report = mleak.command(*arguments, status=1).stderr
    printed = iter(map(without_figures, report.splitlines()))
    for line in shown:
        assert without_figures(line) in printed, report

    program.write_text(apply_diff(program.read_text(), block(section, "diff")))
    report = mleak.command(*arguments).stderr
    assert report.startswith("mleak: no leak") and "peaked" not in report
