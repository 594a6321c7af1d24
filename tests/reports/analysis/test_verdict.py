"""Each program in programs/verdict says what it needs and what to find. Its fixed twin must be clean.

Those for native code and for frameworks run here, and a few on each Python. tests/corpus judges recordings of
all but the frameworks'.
"""

import sys

import pytest
from harness import MIB, PROGRAMS, blames, functions, header_field

CASES = sorted(
    path
    for path in (PROGRAMS / "verdict").iterdir()
    if path.is_file() and header_field(path, "Needs") != "python"
)
ON_EVERY_PYTHON = [
    "freed_at_return",
    "innocent_neighbour",
    "lost_then_idle",
    "slow_exit_handler",
    "daemon_holds_batch",
    "in_a_thread",
    "killed_midway",
]


def runs_of(cases):
    for case in cases:
        marks = pytest.mark.portable if header_field(case, "Needs") == "cc" else pytest.mark.frameworks
        yield pytest.param(case, False, id=case.stem, marks=marks)
        if header_field(case, "Usage"):
            yield pytest.param(case, True, id=f"{case.stem}-fixed", marks=marks)


def check(mleak, command, case, fixed):
    mleak.trace(*command, *["fixed"] * fixed, status=int(header_field(case, "Status") or 0))
    report = mleak.report()
    kind, _, resource = ("clean" if fixed else header_field(case, "Expect")).partition(" ")
    assert report["verdict"] == ("leak" if kind == "leak" else "clean"), mleak.command("report").stdout
    if kind == "clean":
        assert report["findings"] == []
        return
    first = report["findings"][0]
    assert first["kind"] == kind, mleak.command("report").stdout
    assert resource in ("", first["resource"]), mleak.command("report").stdout
    if kind == "leak":
        assert blames(first, case), mleak.command("report").stdout
    if native := header_field(case, "Native"):
        assert any(native in (function or "") for function in functions(first))


@pytest.mark.parametrize(("case", "fixed"), list(runs_of(CASES)))
def test_case(mleak, build, python_of, case, fixed):
    needs = header_field(case, "Needs")
    check(mleak, [build(case)] if needs == "cc" else [python_of(needs), case], case, fixed)


@pytest.mark.parametrize("name", ON_EVERY_PYTHON)
@pytest.mark.matrix
def test_case_on_each_python(mleak, each_python, name):
    case = PROGRAMS / f"verdict/{name}.py"
    check(mleak, [each_python, case], case, fixed=False)


def test_one_line_under_many_stacks_is_one_finding_of_the_right_size(mleak):
    mleak.trace(sys.executable, PROGRAMS / "verdict/many_stacks.py")
    (finding,) = mleak.report()["findings"]
    assert finding["bytes"] == pytest.approx(1500 * 3033, rel=0.3)


def test_growth_while_importing_the_users_own_module_is_start_up(mleak):
    (mleak.folder / "tables.py").write_text("TABLE = [str(i) * 50 for i in range(200000)]\n")
    mleak.trace(sys.executable, "-c", "import tables")
    assert mleak.report()["verdict"] == "clean"


@pytest.mark.parametrize("warm_blocks", [0, 20, 30, 35, 38])
@pytest.mark.parametrize("habit", ["leak", "huge", "cache"])
def test_the_verdict_stands_when_fresh_pages_turn_slow(mleak, build, habit, warm_blocks):
    mleak.command("run", "--", build("cold_pages.c", "-rdynamic"), warm_blocks, habit)
    findings = mleak.report()["findings"]
    assert [blames(finding, PROGRAMS / "cold_pages.c") for finding in findings] == [True] * (habit != "cache")


def test_the_verdict_stands_when_processor_time_moves_in_ticks(mleak, build):
    mleak.command("run", "--check", "--", build("coarse_clock.c", "-rdynamic"), status=1)
    (finding,) = mleak.report()["findings"]
    assert blames(finding, PROGRAMS / "coarse_clock.c")


@pytest.mark.parametrize(
    ("owner", "owned"), [("fd", "mapping"), ("thread", "fd"), ("shm", "fd"), ("shm", "mapping")]
)
def test_of_about_as_many_handles_the_likely_owner_comes_first(mleak, build, owner, owned):
    mleak.trace(build("handle_pairs.c"), owner, owned)
    found = [(finding["resource"], finding["count"]) for finding in mleak.report()["findings"]]
    assert found == [(owner, 200), (owned, 210)]


def test_floors_can_be_moved(mleak):
    mleak.trace(sys.executable, PROGRAMS / "leaky_job.py")
    mleak.command("check", status=1)
    mleak.command("check", "--floor", "20 mb")
    mleak.trace(sys.executable, PROGRAMS / "verdict/unclosed_files.py", MLEAK_HANDLE_FLOOR=400)
    mleak.command("check")
    mleak.command("check", "--handle-floor", "100", status=1)


@pytest.mark.frameworks
def test_training_is_unchanged_and_clean(mleak, python_of):
    command = [python_of("torch"), PROGRAMS / "train_transformer.py", 60]
    traced = mleak.trace(*command)
    assert traced.stdout.startswith("loss ")
    assert traced.stdout == mleak.untraced(*command).stdout
    assert mleak.report()["verdict"] == "clean"


@pytest.mark.frameworks
@pytest.mark.slow
def test_pytorch_fragments_glibc_and_jemalloc_cures_it(mleak, python_of):
    def run(allocator, *arguments):
        command = [python_of("torch"), PROGRAMS / "torch_fragmentation.py", *arguments]
        mleak.command("run", "--allocator", allocator, "--", *command)
        report = mleak.report()
        return report["processes"][0]["peak_resident"], [finding["kind"] for finding in report["findings"]]

    cured, kinds = run("jemalloc")
    assert kinds == run("system", "fixed")[1] == []
    peak, kinds = run("system")
    assert kinds == ["fragmentation"]
    assert peak > cured + 200 * MIB
