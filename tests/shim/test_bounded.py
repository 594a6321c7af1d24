"""However long a job runs, its capture and the shim's memory stay small."""

import pytest
from harness import MIB, PROGRAMS, blames

WEEK = 7 * 24 * 3600


def test_a_job_at_1_10_and_100_times_the_length(mleak, build):
    sizes, memory = [], []
    for steps in (200, 2000, 20000):
        mleak.trace(build("long_job.c"), steps, "steps")
        report = mleak.report()
        assert report["findings"] == []
        sizes.append(max(mleak.captures(), key=lambda path: path.stat().st_mtime_ns).stat().st_size)
        memory.append(report["processes"][0]["memory"]["tracker"])
    print("captures", sizes, "the shim's tables", memory)
    assert max(sizes) < 2 * MIB
    assert memory[2] <= memory[0] + MIB // 4


@pytest.mark.parametrize("leaks", [False, True])
def test_a_week_through_the_clock(mleak, build, leaks):
    clock = build("fast_clock.c", "-shared", "-fPIC", "-DSPEED=300000")
    mleak.trace(
        build("long_job.c"), WEEK, "s", *["leak"] * leaks, LD_PRELOAD=f"{mleak.shim} {clock}", MLEAK_REPORT=0
    )
    report = mleak.report()
    assert report["processes"][0]["seconds"] >= WEEK - 1
    assert mleak.captures()[0].stat().st_size < 2 * MIB
    assert report["verdict"] == ("leak" if leaks else "clean")
    for finding in report["findings"]:
        assert blames(finding, PROGRAMS / "long_job.c")
        assert finding["growth"]["per_second"] == pytest.approx(32 * MIB / WEEK, rel=0.3)
