"""The accuracy benchmark's figures are only as good as its programs' truth, and its way of counting."""

import importlib
import json
import sys

import pytest
from harness import PROGRAMS, ROOT

BENCHMARKS = ROOT / "scripts/benchmarks"


@pytest.fixture
def generate(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module("_keeper_programs").generate


@pytest.fixture
def measures(generate):
    """Scores some findings for a program whose keeper is `run.jobs`, filled on line 2."""
    source = "item = load()  # allocates\nrun.jobs.put(item)  # keeps\ninnocent()\n"
    make, score = type(generate(0)), importlib.import_module("_keeper_scores").score

    def measure(*findings, in_library=False):
        program = make({"job.py": source}, set(), {"run.jobs", "self.jobs"}, in_library, False)
        return score(0, program, {"findings": findings}).measures

    return measure


def finding(*names, allocates=1, at=2, culprit=2):
    def frame(line):
        return {"file": "/project/job.py", "line": line}

    keepers = [{"name": name} | ({"at": frame(at)} if at else {}) for name in names]
    return {"kind": "leak", "stack": [frame(allocates)], "culprit": frame(culprit), "keepers": keepers}


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        ([finding("run.jobs")], {"right", "line"}),
        ([finding("self.jobs")], {"right", "line"}),
        ([finding("run.jobs", at=None)], {"right"}),
        ([finding("run.jobs", at=3)], {"right"}),
        ([finding("run.jobs", culprit=1)], {"right"}),
        ([finding("run.jobs", "recent")], {"right", "line", "extra"}),
        ([finding("recent", "run.jobs", at=3)], {"wrong"}),
        ([finding("run", at=None)], {"wrong"}),
        ([finding("run.jobs.queue", at=None)], {"wrong"}),
        ([finding()], {"none"}),
        ([finding("run.jobs"), finding("recent", allocates=2)], {"wrong", "line", "split"}),
        ([finding("recent", allocates=3)], set()),
    ],
)
def test_what_a_report_counts_as(measures, findings, expected):
    assert measures(*findings) == expected


def test_a_name_may_go_on_into_a_library_object(measures):
    assert "right" in measures(finding("run.jobs.queue"), in_library=True)
    assert "wrong" in measures(finding("run.jobs_done"), in_library=True)


def test_the_names_of_each_kind_are_one_object_that_keeps_the_items(mleak, generate):
    covered = set()
    for seed in range(200):
        program = generate(seed)
        (keeping_line,) = program.marked("keeps")
        assert keeping_line not in program.marked("allocates")
        if program.kinds <= covered:
            continue
        covered |= program.kinds
        for name, source in program.files.items():
            (mleak.folder / name).write_text(source)
        checker = PROGRAMS / "keepers/check_truth.py"
        done = mleak.untraced(sys.executable, "-B", checker, *keeping_line, *program.names)
        assert done.stdout == "[True]\n", seed
    assert len(covered) >= 14


@pytest.fixture
def benchmarks(monkeypatch):
    """Imports one of the benchmarks' modules."""
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


def held_by_line(mleak, program):
    """By tracemalloc: for the end of each phase and of the program, the MiB that each line holds."""
    for name, source in program.files.items():
        (mleak.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (mleak.folder / name).write_text(source)
    held = json.loads(mleak.untraced(sys.executable, "-BS", PROGRAMS / "held_by_line.py").stdout)
    return {phase: {int(line): mib for line, mib in lines.items()} for phase, lines in held.items()}


def check_truth(program, held):
    def mib(phase, lines):
        return sum(held[phase].get(line, 0) for line in lines)

    assert mib(program.main_phase, program.leak_lines) == pytest.approx(program.leak_mib, rel=0.35)
    if "held at exit" in program.leak_kinds:
        assert mib("program", program.leak_lines) > 0.65 * program.leak_mib
    if "freed at return" in program.leak_kinds:
        assert mib("program", program.leak_lines) < 0.1
    for name, growth in program.growths.items():
        assert max(mib(phase, growth.lines) for phase in held) > 16, name
        if growth.reason == "stopped":
            assert mib("program", growth.lines) > 16, name
        if growth.reason == "released" and "epoch_outputs" not in name:  # the last epoch's stay
            assert mib("program", growth.lines) < 0.1, name
    known = program.leak_lines.union(*(growth.lines for growth in program.growths.values()))
    assert {line for lines in held.values() for line in lines if lines[line] > 16} <= known


@pytest.mark.slow
def test_programs_of_several_phases_hold_what_their_truth_says(mleak, benchmarks):
    programs = {seed: benchmarks("_programs").generate(seed) for seed in range(400)}
    left = set().union(*(program.features for program in programs.values()))
    assert len(left) >= 50
    while left:
        seed = max(programs, key=lambda seed: len(programs[seed].features & left))
        left -= programs[seed].features
        print("seed", seed)
        check_truth(programs[seed], held_by_line(mleak, programs[seed]))


def entry(line, kind="leak", **fields):
    return {
        "kind": kind,
        "resource": "heap",
        "culprit": {"file": "/srv/job.py", "line": line},
        "stack": [],
    } | fields


def accumulation(line, reason, **fields):
    return entry(line, "accumulation", reason=reason, **fields)


def report_of(*entries, verdict=None):
    findings = [each for each in entries if each["kind"] != "accumulation"]
    verdict = verdict or ("leak" if any(each["kind"] == "leak" for each in findings) else "clean")
    accumulations = [each for each in entries if each not in findings]
    return {"verdict": verdict, "findings": findings, "accumulations": accumulations}


LINE_2 = [{"file": "job.py", "line": 2}]


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (report_of(entry(1), accumulation(2, "loaded")), {"is_found"}),
        (report_of(entry(1)), {"is_found", "unmentioned"}),
        (report_of(accumulation(1, "stopped"), accumulation(2, "stopped")), {"wrong_reasons"}),
        (report_of(accumulation(3, "loaded", stack=LINE_2)), set()),
        (report_of(accumulation(3, "loaded", related=LINE_2)), set()),
        (report_of(accumulation(3, "loaded", stack=[{"file": "api.py", "line": 2}])), {"unmentioned"}),
        (report_of(entry(1), entry(2)), {"is_found", "is_false_alarm"}),
        (report_of(entry(1, "fragmentation")), {"is_false_alarm", "unmentioned"}),
        (report_of(accumulation(2, "loaded"), verdict="inconclusive"), {"is_false_alarm"}),
    ],
)
def test_what_a_verdict_counts_as(benchmarks, report, expected):
    """Line 1 leaks, and line 2 loads."""
    programs = benchmarks("_programs")
    program = programs.Program({}, "training", 2, {1}, [], {"data": programs.Growth({2}, "loaded")}, set())
    score = vars(benchmarks("_verdict_scores").score(0, program, report))
    assert {name for name, value in score.items() if value} - {"program"} == expected


@pytest.mark.parametrize(
    ("header", "report", "is_right"),
    [
        ("Expect: clean", report_of(accumulation(1, "loaded")), True),
        ("Expect: clean", report_of(entry(1, "fragmentation")), False),
        ("Expect: clean", report_of(verdict="inconclusive"), False),
        ("Expect: leak heap", report_of(entry(1)), True),
        ("Expect: leak heap", report_of(entry(2), entry(1)), False),
        ("Expect: leak fd", report_of(entry(1)), False),
        (
            "Expect: leak\nStep: turn; request",
            report_of(entry(1, growth={"step": {"kind": "request"}})),
            True,
        ),
        ("Expect: leak\nStep: turn; request", report_of(entry(1)), False),
        ("Expect: accumulation\nReason: bounded", report_of(accumulation(1, "bounded")), True),
        ("Expect: accumulation\nReason: bounded", report_of(accumulation(1, "stopped")), False),
        ("Expect: named", report_of(entry(1)), True),
        ("Expect: named", report_of(accumulation(1, "stopped")), True),
        ("Expect: named", report_of(accumulation(2, "stopped")), False),
        ("Expect: fragmentation", report_of(entry(2, "fragmentation")), True),
    ],
)
def test_a_report_is_held_to_its_programs_header(benchmarks, tmp_path, header, report, is_right):
    truth, source = benchmarks("_truth"), tmp_path / "job.py"
    source.write_text(f"keep()  # culprit\n{header}\n")
    assert (truth.shortfall(truth.truth_of(source), report) is None) == is_right


def test_the_benchmark_runs_both_parts_and_shows_a_program(mleak, prefix, generate):
    def benchmark(*arguments):
        command = [sys.executable, "-B", BENCHMARKS / "accuracy.py", *arguments]
        return mleak.untraced(*command, MLEAK_PREFIX=prefix).stdout

    printed = benchmark("--programs=1", "--first-seed=1", "--mode=default", "--parallel=2")
    assert "False alarms:" in printed
    assert "Leaks found: 1\n" in printed
    assert generate(1).files["job.py"] in benchmark("--part=keepers", "--show=1")
