"""Each program in programs/keepers says what keeps its leaks. Its fixed twin must be clean.

A `Keeper:` line stands for one finding, and lists its keepers as `name (type); name (type)`. The type is
optional, `*` is any name, and `or` joins answers that are equally true. The lines marked `keeps` come in the
same order as the keepers. `No keeper:` gives the reason why there is none.
"""

import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import ALLOCATORS, PROGRAMS, blames, header_field, marked_lines

FOLDER = PROGRAMS / "keepers"
CASES = sorted(path for path in FOLDER.iterdir() if path.is_file() and header_field(path, "Needs"))
PYTHON_KINDS = ["variables.py", "containers.py"]


class Keeper(NamedTuple):
    answers: str
    line: int

    def is_named_by(self, found):
        for answer in self.answers.split(" or "):
            name, _, type_name = answer.removesuffix(")").partition(" (")
            if name in ("*", found["name"]) and type_name in ("", *re.findall(r"\w+", found.get("type", ""))):
                return True
        return False


def expected_findings(case):
    findings = [line.split("; ") for line in re.findall(r"^(?: \* )?Keeper: (.*)$", case.read_text(), re.M)]
    lines = sorted(marked_lines(case, "keeps"))
    assert len(lines) == sum(map(len, findings))
    return [[Keeper(answers, lines.pop(0)) for answers in keepers] for keepers in findings]


def reason_for_no_keeper(finding):
    return finding.get("no_keeper", {}).get("reason")


def place(frame):
    return frame and (Path(frame.get("file", "")).name, frame.get("line"))


@pytest.fixture
def run(request, mleak, build, python_of):
    """Runs a case as its header says, and returns the report."""

    def command_for(case, python):
        needs = header_field(case, "Needs")
        if needs == "test driver":
            request.getfixturevalue("gpu")
            return [build(case, *request.getfixturevalue("link_driver"))]
        return [build(case)] if needs == "c++" else [python or python_of(needs), "-B", case]

    def run_case(case, *arguments, python=None, allocator="glibc"):
        command = [*command_for(case, python), *arguments]
        options = {"status": int(header_field(case, "Status") or 0)}
        if extension := header_field(case, "Extension"):
            options["EXTENSION"] = build(FOLDER / extension, "-shared", "-fPIC")
        if pool := header_field(case, "Allocator"):
            mleak.command("run", "--allocator", pool, "--", *command, **options)
        else:
            mleak.trace(*command, LD_PRELOAD=f"{mleak.shim} {ALLOCATORS[allocator]}".strip(), **options)
        return mleak.report()

    return run_case


def check_verdict(report, case):
    assert report["verdict"] == "leak"
    for finding in report["findings"]:
        assert f"{finding['kind']} {finding['resource']}" == header_field(case, "Expect")
        assert blames(finding, case)


def check_keepers(report, case):
    findings, expected = report["findings"], expected_findings(case)
    said = [[(each["name"], each.get("type")) for each in finding.get("keepers", [])] for finding in findings]
    assert len(findings) == len(expected), said
    for keepers in expected:
        matching = [each for each in findings if any(map(keepers[0].is_named_by, each.get("keepers", [])))]
        assert len(matching) == 1, f"{keepers[0].answers} among {said}"
        found = matching[0]["keepers"]
        assert len(found) == len(keepers), said
        for keeper in keepers:
            places = [place(each.get("at")) for each in found if keeper.is_named_by(each)]
            assert places == [(case.name, keeper.line)], f"{keeper.answers} among {said}"
        assert place(matching[0]["culprit"]) == place(found[0]["at"])


def cases_with(field):
    return [
        pytest.param(
            case, id=case.stem, marks=[pytest.mark.frameworks] * (header_field(case, "Needs") == "torch")
        )
        for case in CASES
        if header_field(case, field)
    ]


@pytest.mark.parametrize("case", cases_with("Keeper"))
def test_the_keeper_and_its_line_are_named(run, case):
    report = run(case)
    check_verdict(report, case)
    check_keepers(report, case)


@pytest.mark.parametrize("name", PYTHON_KINDS)
@pytest.mark.matrix
def test_on_each_python(mleak, run, each_python, name):
    report = run(FOLDER / name, python=each_python)
    check_verdict(report, FOLDER / name)
    if mleak.untraced(each_python, "-c", "import sys; print(sys.version_info < (3, 9))").stdout == "True\n":
        assert not any(each.get("keepers") or each.get("no_keeper") for each in report["findings"])
    else:
        check_keepers(report, FOLDER / name)


@pytest.mark.frameworks
def test_a_library_beneath_an_old_python_has_its_own_keeper_named(run):
    (finding,) = run(PROGRAMS / "verdict/tf1_block_cache.py")["findings"]
    (keeper,) = finding["keepers"]
    assert (keeper["name"], keeper["type"]) == ("cache", "tensorflow::RamFileBlockCache")


@pytest.mark.parametrize("allocator", [name for name in ALLOCATORS if name != "glibc"])
@pytest.mark.parametrize("name", [*PYTHON_KINDS, "statics.cpp"])
def test_on_each_other_allocator(run, name, allocator):
    report = run(FOLDER / name, allocator=allocator)
    check_verdict(report, FOLDER / name)
    check_keepers(report, FOLDER / name)


@pytest.mark.parametrize("case", cases_with("No keeper"))
def test_without_a_keeper_the_reason_and_the_allocating_line_are_given(run, case):
    report = run(case)
    check_verdict(report, case)
    (finding,) = report["findings"]
    assert not finding.get("keepers")
    assert place(finding["culprit"]) in [(case.name, line) for line in marked_lines(case)]
    assert reason_for_no_keeper(finding) == header_field(case, "No keeper")


@pytest.mark.parametrize("case", cases_with("Usage"))
def test_the_fixed_twin_is_clean(run, case):
    report = run(case, "fixed")
    assert (report["verdict"], report["findings"]) == ("clean", [])


@pytest.mark.parametrize("item", ["model", "(fold, model)", "{'fold': fold, 'model': model}"])
def test_the_latest_item_counts_for_its_container_though_a_variable_has_it_too(mleak, item):
    script = f"""
import ctypes
shim, results = ctypes.CDLL(None), []
def fit():
    weights = bytes(4 << 20)
    for _ in range(50):
        shim.mleak_mark_step()
    if len(results) == 3:
        shim.mleak_find_keepers()
    return weights
for fold in range(4):
    model = fit()
    results.append({item})
"""
    mleak.trace(sys.executable, "-c", script)
    (saved,) = mleak.directory.rglob("*.keepers")
    (keeper,) = json.loads(saved.read_text())["snapshots"][-1]["keepers"]
    assert keeper["path"][0]["name"] == "results"
    assert sum(held["amount"] for held in keeper["holds"]) >> 20 == 12


def test_a_window_that_the_leaks_line_refills_is_not_its_keeper(mleak):
    script = """
import ctypes
shim = ctypes.CDLL(None)
def make():
    return bytes(200_000)
window, kept = [], []
for step in range(1000):
    if step < 100:
        window += [make(), make(), make()]
    else:
        for place in range(3 * step, 3 * step + 3):
            window[place % 300] = make()
    if step >= 400:
        kept.append(make())
    if step in (250, 650):
        shim.mleak_find_keepers()
    shim.mleak_mark_step()
"""
    mleak.trace(sys.executable, "-c", script)
    (finding,) = mleak.report()["findings"]
    assert [keeper["name"] for keeper in finding["keepers"]] == ["kept"]
