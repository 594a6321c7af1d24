"""mleak watch, and the line of progress."""

import os
import re

import pyte
import pytest
from harness import PROGRAMS
from reports_support import Terminal, compile_job

# Grows by 3 MiB every 20 ms or more, and then waits for its input to end.
PACED_JOB = r"""
#include <mleak/mleak.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void *volatile kept[200];

static void fast(int i) { kept[i] = memset(malloc(2 << 20), 1, 2 << 20); }
static void slow(int i) { kept[100 + i] = memset(malloc(1 << 20), 1, 1 << 20); }

int main(void)
{
    for (int i = 0; i < 40; i++) {
        fast(i);
        slow(i);
        mleak_step();
        usleep(20000);
    }
    puts("waiting");
    fflush(stdout);
    return getchar() != EOF;
}
"""
UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40}
SIZE = r"([\d.]+ \w*B)"


def size(text):
    number, unit = text.split()
    return float(number) * UNITS[unit]


def seconds(text):
    units = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "days": 86400}
    return sum(float(number) * units[unit] for number, unit in re.findall(r"([\d.]+) (\w+)", text))


def screen_of(output):
    screen = pyte.Screen(120, 40)
    pyte.ByteStream(screen).feed(output)
    return "\n".join(line.rstrip() for line in screen.display).strip()


@pytest.fixture
def paced_job(mleak):
    job = mleak.start(compile_job(mleak, PACED_JOB), MLEAK_REPORT=0, MLEAK_KEEPERS=0)
    job.stdout.readline()
    return job


def test_one_screen_has_the_totals_the_fastest_lines_and_the_time_left(mleak, paced_job):
    text = mleak.command("watch", "--once").stdout
    process = mleak.report()["processes"][0]
    assert "(running for " in text
    assert "   heap 120 MiB" in text
    used, limit, rate, left = re.search(
        rf": {SIZE} of {SIZE}, up {SIZE} per second: (.*) left", text
    ).groups()
    assert size(used) == pytest.approx(120 << 20, rel=0.15)
    assert size(limit) == pytest.approx(process["memory_limit"], rel=0.05)
    assert seconds(left) == pytest.approx((size(limit) - size(used)) / size(rate), rel=0.1)
    fast, slow = re.findall(rf"{SIZE} per second +{SIZE} +heap +job.c:\d+ in (\w+)", text)
    assert (fast[1:], slow[1:]) == (("80.0 MiB", "fast"), ("40.0 MiB", "slow"))
    assert size(fast[0]) == pytest.approx(2 * size(slow[0]), rel=0.3)
    assert size(fast[0]) < 1.3 * (2 << 20) / 0.02


def test_on_a_terminal_it_redraws_in_place_until_the_job_ends(mleak, paced_job):
    terminal = Terminal(mleak, "watch", "--interval=0.1")
    terminal.read_until(lambda seen: seen.count(b"running for") >= 3)
    paced_job.communicate()
    screen = screen_of(terminal.read_until())
    assert terminal.process.returncode == 0
    assert screen.startswith("mleak: 2 leaks in `job` (exited after")
    assert (screen.count("Growing fastest:"), "running" in screen, " left" in screen) == (1, False, False)


def test_a_gpu_is_shown_against_its_capacity(gpu, build, link_driver):
    gpu.trace(
        build(PROGRAMS / "cuda/own_pool.c", *link_driver), "driver", "leak", TEST_DRIVER_MEMORY=64 << 20
    )
    text = gpu.command("watch").stdout
    assert re.search(r"GPU 0 on .*: 28.0 MiB of 64.0 MiB, up ", text)
    assert re.search(r"25.0 MiB +gpu +own_pool.c:", text)


@pytest.mark.parametrize("interval", ["0", "soon", "nan", "5 m"])
def test_a_bad_interval_is_named(mleak, interval):
    assert f"--interval {interval} is not valid" in mleak.command("watch", "-n", interval, status=2).stderr


def test_a_slow_report_shows_progress_on_a_terminal_and_then_erases_it(mleak, packed):
    os.mkfifo(mleak.folder / "slow.supp")
    terminal = Terminal(mleak, "report", packed(), "--suppressions=slow.supp")
    terminal.read_until(lambda seen: b"mleak: reading what is known, " in seen)
    (mleak.folder / "slow.supp").write_text("")
    assert screen_of(terminal.read_until()).startswith("mleak: 1 leak in")


def test_a_profile_is_not_written_to_a_terminal(mleak, packed):
    assert b"add -o FILE" in Terminal(mleak, "report", packed(), "--format=pprof").read_until()
