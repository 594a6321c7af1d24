"""With step marks, neither the verdict nor the rate depends on how long each step takes."""

import shutil

import pytest
from harness import MIB, PROGRAMS, blames

BLOCK = 200000


@pytest.fixture
def uneven(mleak, build):
    def report_on(*arguments):
        shutil.rmtree(mleak.directory, ignore_errors=True)  # on its own clock, no run is the latest
        mleak.trace(build("uneven_steps.c", "-rdynamic"), *arguments)
        return mleak.report()

    return report_on


def leaks_in(report):
    assert all(blames(finding, PROGRAMS / "uneven_steps.c") for finding in report["findings"])
    return [(finding["count"], finding["growth"].get("per_step")) for finding in report["findings"]]


def test_steps_replace_the_guess_and_give_the_rate(mleak, build):
    done = mleak.trace(build("stepping.c"))
    (finding,) = mleak.report()["findings"]
    assert blames(finding, PROGRAMS / "stepping.c")
    assert (finding["bytes"], finding["count"]) == (10 * MIB, 40)
    assert finding["growth"]["per_step"] == 256 << 10
    assert "256 KiB per step: 10.0 MiB in 40 blocks" in done.stderr


def test_quick_steps_just_before_a_teardown_are_counted(mleak, build):
    mleak.trace(build("quick_last_steps.c"))
    (finding,) = mleak.report()["findings"]
    assert (finding["resource"], finding["count"]) == ("fd", 100)


def test_loading_before_the_first_step_is_not_judged(mleak, build):
    mleak.trace(build("stepping.c"), "fixed")
    report = mleak.report()
    assert report["verdict"] == "clean"
    assert report["holders"][0]["bytes"] == 300 * 200000


def test_step_marks_work_without_the_shim(mleak, build):
    assert mleak.untraced(build("stepping.c")).stdout == "ok\n"


@pytest.mark.parametrize("steps", [9, 10, 20, 100, 1000])
@pytest.mark.parametrize("habit", ["early", "late", "early_then_late", "late_then_early"])
def test_an_even_leak_has_its_exact_rate_wherever_in_the_step_it_is_made(uneven, habit, steps):
    assert leaks_in(uneven(habit, steps)) == [(steps, BLOCK)]


def test_erratic_steps_change_neither_the_count_nor_the_rate(uneven):
    for steps in range(16, 400, 13):
        assert leaks_in(uneven("erratic", steps)) == [(steps, BLOCK)]


@pytest.mark.parametrize("after", [[2], [8], [20], [50], [95], [100], [50, 100], [90, 100]], ids=str)
def test_long_pauses_hide_no_leak_and_accuse_no_cache(uneven, after):
    pauses = [f"{step}:20000" for step in after]
    assert leaks_in(uneven("late", 100, *pauses)) == [(100, BLOCK)]
    assert leaks_in(uneven("cache", 100, *pauses)) == []


@pytest.mark.parametrize("after", [1, 5, 7, 50])
def test_a_profile_has_the_first_and_last_steps_that_a_pause_crowds_together(mleak, uneven, after):
    uneven("late", 100, f"{after}:2000")
    growth, held = (
        int(mleak.command("report", "--format=folded", *measure).stdout.split()[-1])
        for measure in (["--measure=growth"], [])
    )
    assert (growth, held) == (pytest.approx(99 * BLOCK, abs=BLOCK), 100 * BLOCK)


def test_a_budget_per_step_holds_to_the_byte_before_a_long_epilogue(mleak, uneven):
    uneven("early", 100, "100:20000")
    mleak.command("check", f"--max-growth={BLOCK}/step")
    mleak.command("check", f"--max-growth={BLOCK - 1}/step", status=1)


@pytest.mark.parametrize("seconds", [1, 3, 10, 30, 3600])
def test_a_leak_that_begins_when_the_marks_end_is_found_by_time(uneven, seconds):
    assert leaks_in(uneven("pause", 100, f"100:{seconds * 1000}")) == [(100, None)]


@pytest.mark.parametrize("after", [50, 90, 100])
@pytest.mark.slow(but=["90"])
def test_however_long_the_pause_the_leak_is_found_or_the_report_says_it_can_be_missed(uneven, after):
    for doublings in range(24):
        report = uneven("early", 100, f"{after}:{100 << doublings}")
        if doublings <= 8:
            assert (leaks_in(report), report["notes"]) == ([(100, BLOCK)], [])
        elif not report["findings"]:
            assert "growth in them can be missed" in report["notes"][0]
