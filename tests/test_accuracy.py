"""The accuracy benchmark's figures are only as good as its programs' truth, and its way of counting."""

import importlib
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


def test_the_benchmark_runs_both_parts_and_shows_a_program(mleak, prefix, generate):
    def benchmark(*arguments):
        command = [sys.executable, "-B", BENCHMARKS / "accuracy.py", *arguments]
        return mleak.untraced(*command, MLEAK_PREFIX=prefix).stdout

    printed = benchmark("--programs=1", "--first-seed=1", "--mode=default")
    assert "With an innocent line accused:" in printed
    assert "Leaks found: 1\n" in printed
    assert generate(1).files["job.py"] in benchmark("--part=keepers", "--show=1")
