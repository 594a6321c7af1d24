"""--max-growth and --max-peak."""

import sys

import pytest
from harness import PROGRAMS
from reports_support import BLOCK, NATIVE_JOB, STEPS, check_schema, compile_job


@pytest.mark.parametrize(
    ("budget", "status"),
    [
        ("1MiB", 1),
        ("1 mb", 1),
        ("9.5M", 1),
        ("10.5 MiB", 0),
        ("1.5G", 0),
        ("200KiB/step", 1),
        ("300 kb / Step", 0),
        ("300K per step", 0),
        ("1G/h", 1),
        ("9T/s", 0),
    ],
)
def test_growth_is_held_to_its_budget(mleak, packed, budget, status):
    done = mleak.command("check", packed(), "--max-growth", budget, status=status)
    assert ("is over the budget of" if status else "within the budget") in done.stdout


def test_the_budget_is_for_all_leaks_together_and_every_budget_must_hold(mleak, packed):
    report = check_schema(mleak.report(packed("second"), "--max-growth=12M", "--max-growth=1M/step"))
    assert (len(report["findings"]), report["excused"]) == (2, [])
    total, rate = report["budgets"]
    assert (total["name"], total["limit"], total["exceeded"]) == ("growth", 12 << 20, True)
    assert total["used"] == pytest.approx(1.5 * BLOCK * STEPS, rel=0.01)
    assert (rate["used"], rate["exceeded"]) == (pytest.approx(1.5 * BLOCK, rel=0.05), False)


def test_a_budget_in_bytes_does_not_excuse_handles(mleak, packed):
    report = check_schema(mleak.report(packed("files"), "--max-growth=1G"))
    assert [finding["resource"] for finding in report["findings"]] == ["fd"]
    assert [(finding["resource"], finding["excuse"]) for finding in report["excused"]] == [("heap", "budget")]


@pytest.mark.parametrize("budget", ["64KiB", "2KiB/step"])
def test_a_budget_below_the_floor_lowers_it(mleak, budget):
    job = compile_job(mleak, NATIVE_JOB.replace("256 << 10", "4096"))
    mleak.command("run", "--check", "--", job)
    assert "job.c:8 in fill_cache" in mleak.command("run", "--max-growth", budget, "--", job, status=1).stderr


def test_a_rate_does_not_excuse_a_block_that_was_lost_once(mleak, build):
    mleak.trace(build("verdict/lost_once.c"))
    mleak.command("check", "--max-growth=1G/s", status=1)
    mleak.command("check", "--max-growth=1G")


def test_a_budget_per_step_without_steps_is_inconclusive(mleak):
    mleak.trace("true")
    assert "needs steps" in mleak.command("check", "--max-growth=1K/step", status=3).stdout


def test_growth_that_is_no_leak_counts_against_the_budget(gpu, build, link_driver):
    gpu.trace(build(PROGRAMS / "cuda/own_pool.c", *link_driver), "driver", "swelling")
    gpu.command("check")
    assert gpu.command("check", "--max-growth=8M", status=1).stdout.startswith("mleak: over budget")


def test_the_peak_fails_a_run_without_a_leak(mleak):
    job = [sys.executable, "-c", "b'x' * (100 << 20)"]
    done = mleak.command("run", "--max-peak", "90M", "--", *job, status=1)
    assert "peak resident memory of 1" in done.stderr
    assert "is over the budget of 90.0 MiB" in done.stderr
    assert mleak.report("--max-peak=90M")["verdict"] == "clean"
    mleak.command("check", "--max-peak=200M")


def test_the_peak_on_a_gpu(mleak, gpu_run):
    mleak.command("check", gpu_run, "--floor=1G", "--max-gpu-peak=17M")
    done = mleak.command("check", gpu_run, "--floor=1G", "--max-gpu-peak=15M", status=1)
    assert "peak GPU memory of 16.0 MiB is over" in done.stdout


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--max-growth=1M/fortnight", "or a rate such as 4KiB/step"),
        ("--max-growth=1,5M", "--max-growth 1,5M is not valid"),
        ("--max-peak=-1", "--max-peak -1 is not valid"),
        ("--suppressions=missing", "cannot read missing: No such file"),
        ("--baseline=missing", "--format baseline -o FILE` writes a baseline"),
        ("--write=junit", "use FORMAT=FILE"),
        ("--write=xml=a", "--write xml is not valid; use one of text, json, html"),
        ("--resource=ram", "use one of heap, mapping, fd"),
    ],
)
def test_a_mistake_is_named_before_the_job_starts(mleak, option, message):
    assert message in mleak.command("run", option, "--", "touch", "started", status=2).stderr
    assert not (mleak.folder / "started").exists()
