"""The shim rests while the totals are level, and what happens afterwards is still told rightly."""

import signal

import pytest
from harness import MIB, PROGRAMS, blames, held_by, marked_lines

JOB = PROGRAMS / "rest/after_a_rest.py"
LEAKED = 64 * MIB


@pytest.fixture
def after_a_rest(mleak, python_of):
    def run(scenario, leaked=0, python=None):
        per_step = float(mleak.trace(python or python_of("python"), JOB, scenario, leaked).stdout)
        report = mleak.report("--measure", "peak")
        assert report["floors"]["resting_bytes"] > report["floors"]["bytes"]
        return report, per_step

    return run


def only_leak(report):
    (finding,) = report["findings"]
    assert finding["kind"] == "leak" and blames(finding, JOB)
    return finding


@pytest.mark.parametrize("kind", ["objects", "block"])
def test_a_late_leak_has_its_true_rate_and_its_keeper(after_a_rest, kind):
    report, per_step = after_a_rest(kind, LEAKED)
    finding = only_leak(report)
    assert finding["growth"]["per_step"] == pytest.approx(per_step, rel=0.25)
    keeper = finding["keepers"][0]
    assert keeper["name"] == "kept" and {keeper["at"]["line"]} == marked_lines(JOB, "keeps")


def test_handles_that_leak_late_get_their_keeping_line(after_a_rest):
    report, _ = after_a_rest("files")
    (finding,) = report["findings"]
    assert finding["resource"] == "fd"
    assert {finding["keepers"][0]["at"]["line"]} == marked_lines(JOB, "opens")


@pytest.mark.parametrize("version", ["3.6", "3.15"])
def test_each_generation_of_pools_is_read(after_a_rest, python_of, version):
    report, _ = after_a_rest("room", LEAKED // 2, python_of(f"python{version}"))
    only_leak(report)


def test_windows_that_turn_over_are_no_leak_beside_one(after_a_rest):
    # The sampled windows wander by some megabytes. Counted as growth, they would still add a third.
    report, per_step = after_a_rest("window", 2 * LEAKED)
    assert only_leak(report)["growth"]["per_step"] == pytest.approx(per_step, rel=0.25)
    assert "released" not in [found["reason"] for found in report["accumulations"]]


def test_windows_are_no_leak_when_a_peak_wakes_the_shim(after_a_rest):
    report, _ = after_a_rest("window peak block")
    assert (report["verdict"], report["findings"]) == ("clean", [])


@pytest.mark.parametrize("kind", ["objects", "block", "large"])
def test_a_peak_during_a_rest_is_explained(after_a_rest, kind):
    report, _ = after_a_rest(f"peak {kind}")
    (peak,) = report["peaks"]
    assert report["verdict"] == "clean" and peak["reason"] == "height"
    line = peak["lines"][0]
    assert line["bytes"] == pytest.approx(200 * MIB, rel=0.25)
    assert marked_lines(JOB, "peaks") <= {frame.get("line") for frame in line["stack"]}


def test_the_figure_of_a_clean_report_is_true(after_a_rest, mleak):
    report, _ = after_a_rest("")
    assert (report["verdict"], report["findings"]) == ("clean", [])
    assert "while it rested" in mleak.command("report").stdout
    for kind in ("objects", "block"):
        only_leak(after_a_rest(kind, report["floors"]["resting_bytes"])[0])


def test_growth_that_could_not_wake_the_shim_is_not_called_clean(after_a_rest):
    report, _ = after_a_rest("room silent", 40 * MIB)
    assert report["verdict"] != "clean", report["floors"]


@pytest.mark.parametrize("scenario", ["tracemalloc", "fork"])
def test_the_hooks_come_back_whatever_happened_meanwhile(after_a_rest, scenario):
    report, _ = after_a_rest(scenario, LEAKED)
    assert any(found["kind"] == "leak" and blames(found, JOB) for found in report["findings"])


def test_a_native_program_rests_too(mleak, build):
    mleak.trace(build("rest/late_loss.c"), 2, 1)
    report = mleak.report()
    assert report["floors"]["resting_bytes"] > 0
    (finding,) = report["findings"]
    assert blames(finding, PROGRAMS / "rest/late_loss.c")
    assert finding["growth"]["per_step"] == pytest.approx(2048, rel=0.25)


@pytest.mark.parametrize("variable", [{"MLEAK_REST": 0}, {"MLEAK_EXACT": 1}])
def test_it_can_be_kept_awake(mleak, build, variable):
    mleak.trace(build("rest/late_loss.c"), 2, 0, **variable)
    assert mleak.report()["floors"]["resting_bytes"] == 0


@pytest.mark.parametrize(
    ("options", "given", "passed"),
    [([], None, ""), (["--check"], None, "0"), (["--max-growth=1G"], None, "0"), (["--check"], "1", "1")],
)
def test_a_gate_keeps_it_awake_unless_told_otherwise(mleak, options, given, passed):
    ran = mleak.command("run", *options, "--", "sh", "-c", 'printf %s "$MLEAK_REST"', MLEAK_REST=given)
    assert ran.stdout == passed


def test_temporaries_that_exist_as_a_rest_begins_are_not_taken_to_be_held(mleak, python_of):
    mleak.trace(python_of("python"), PROGRAMS / "rest/large_batches.py", status=-signal.SIGKILL)
    report = mleak.report("--all")
    assert report["floors"]["resting_bytes"] > 0
    assert held_by(report, "step") < MIB
