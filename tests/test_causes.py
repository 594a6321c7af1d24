"""Each program in programs/causes leaks in a known way, and its twin applies the cure that the report gives.

Cause:     the code; `none` marks a near miss, which leaks and must get no cause
Cure:      words of the advice, which the twin follows. A variable's setting is put in its environment
Snapshots: 0 if the stacks are enough, and it is to run with none
Findings:  `several` if only a snapshot could tell that they are one bug
Exact:     1 if its few small blocks must not be left to sampling
Reveals:   marks a cure that only makes a library show its blocks, and names the keeper that is then found
"""

import re

import pytest
from harness import PROGRAMS, ROOT, header_field

FOLDER = PROGRAMS / "causes"
CASES = sorted(path for path in FOLDER.glob("*.py") if header_field(path, "Cause"))
KNOWN = [case for case in CASES if header_field(case, "Cause") != "none"]
CODES = dict(re.findall(r'X\((\w+), "(\w+)"\)', (ROOT / "reports/model/cause.h").read_text()))


def each_of(cases):
    marks = {case: [pytest.mark.frameworks] * (header_field(case, "Needs") != "python") for case in cases}
    return pytest.mark.parametrize("case", [pytest.param(c, id=c.stem, marks=marks[c]) for c in cases])


@pytest.fixture
def run(mleak, python_of, package_folder):
    def run_case(case, *arguments, **variables):
        variables |= {"PYTHONPATH": package_folder, "JAX_PLATFORMS": "cpu"}
        for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
            variables[name] = mleak.folder / "settings"
        needs = (arguments and header_field(case, "Twin needs")) or header_field(case, "Needs")
        mleak.trace(python_of(needs), "-B", case, *arguments, **variables)
        return mleak.report()

    return run_case


def causes(entries):
    return [entry.get("cause") for entry in entries]


def text_of(mleak):
    return " ".join(mleak.command("report").stdout.split())


@each_of(KNOWN)
def test_the_cause_is_named_with_its_cure(mleak, run, case):
    report = run(case, MLEAK_KEEPERS=header_field(case, "Snapshots"), MLEAK_EXACT=header_field(case, "Exact"))
    assert {header_field(case, "Cause"), header_field(case, "Or") or ""} & set(causes(report["findings"]))
    assert len(report["findings"]) == 1 or header_field(case, "Findings") == "several"
    assert header_field(case, "Cure") in text_of(mleak)
    if name := header_field(case, "Only keeper"):
        assert [keeper["name"] for keeper in report["findings"][0]["keepers"]] == [name]


@each_of(KNOWN)
def test_the_cure_works(run, case):
    setting = re.findall(r"^([A-Z_]+)=(\w+)$", header_field(case, "Cure"))
    report = run(case, "fixed", **dict(setting))
    if keeper := header_field(case, "Reveals"):
        (finding,) = report["findings"]
        assert (finding["resource"], finding.get("cause")) == ("heap", None)
        assert keeper == "nothing more" or finding["keepers"][0]["name"] == keeper
    else:
        assert (report["verdict"], report["findings"]) == ("clean", [])
        assert header_field(case, "Cause") not in causes(report["accumulations"])


@each_of([case for case in CASES if case not in KNOWN])
def test_a_near_miss_gets_no_cause(run, case):
    report = run(case)
    assert report["verdict"] == "leak"
    assert set(causes(report["findings"] + report["accumulations"])) == {None}


def test_an_accumulation_has_its_cause_on_its_line(mleak, python_of):
    script = """
import functools, zlib
class Recording:
    def __init__(self):
        self.samples = bytearray(200000)
    @functools.lru_cache(maxsize=1000)
    def size(self):
        return len(zlib.compress(self.samples))
for _ in range(400):
    Recording().size()
"""
    mleak.trace(python_of("python"), "-c", script)
    (accumulation,) = mleak.report()["accumulations"]
    assert (accumulation["reason"], accumulation["cause"]) == ("bounded", "cached_function")
    (line,) = (line for line in mleak.command("report").stdout.splitlines() if "It is bounded" in line)
    assert "cached_property" in line


def test_tasks_that_were_awaited_in_the_end_are_not_to_be_cancelled(mleak, python_of):
    script = """
import asyncio, zlib
async def store(ready, batch):
    await ready.wait()
async def main():
    ready, tasks = asyncio.Event(), []
    for _ in range(300):
        tasks.append(asyncio.create_task(store(ready, bytearray(200000))))
        await asyncio.sleep(0)
        zlib.compress(bytes(200000))
    ready.set()
    await asyncio.gather(*tasks)
    for _ in range(900):
        zlib.compress(bytes(200000))
asyncio.run(main())
"""
    mleak.trace(python_of("python"), "-c", script)
    (accumulation,) = mleak.report()["accumulations"]
    assert (accumulation["reason"], accumulation.get("cause")) == ("released", None)


def test_a_name_alone_is_no_cause(mleak, python_of):
    script = """
import collections, hashlib
Out, figs, handlers = {}, collections.OrderedDict(), []
for number in range(400):
    Out[number] = hashlib.shake_128(b"cell").digest(50000)
    figs[number] = hashlib.shake_128(b"figure").digest(50000)
    handlers.append(hashlib.shake_128(b"handler").digest(50000))
"""
    mleak.trace(python_of("python"), "-c", script)
    findings = mleak.report()["findings"]
    assert {finding["keepers"][0]["name"] for finding in findings} == {"Out", "figs", "handlers"}
    assert causes(findings) == [None] * 3


def test_the_manual_lists_every_code():
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/causes.md").read_text(), re.M)
    assert set(listed) == set(CODES.values())


def test_every_row_has_a_program_with_a_twin():
    rows = re.findall(r"\{CAUSE_(\w+),(?: /\* (\S+) \*/)?", (ROOT / "reports/model/mechanisms.c").read_text())
    assert len({program for _, program in rows}) == len(rows) > 0
    for cause, program in rows:
        assert FOLDER / program in KNOWN
        assert header_field(FOLDER / program, "Cause") == CODES[cause]
