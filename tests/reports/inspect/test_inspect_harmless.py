"""The job runs on as it was, whatever becomes of `mleak inspect`."""

import functools
import json
import os
import platform
import signal

import pytest
from harness import TIMEOUT
from inspect_support import FOLDER, inspect, not_seen, stall, start, thread_states, wait_until


@pytest.fixture
def job(mleak, build):
    return start(mleak, build(FOLDER / "waits.c"))


def counts(job):
    """Of calls that failed with EINTR, and of signals."""
    print(file=job.stdin, flush=True)
    return tuple(map(int, job.stdout.readline().split()))


@pytest.fixture
def hold(mleak, build, job):
    return functools.partial(stall, mleak, build, job.pid)


@pytest.mark.parametrize("whole_group", [False, True], ids=["alone", "group"])
@pytest.mark.parametrize(
    "ending", [signal.SIGKILL, signal.SIGINT, signal.SIGSTOP], ids=lambda each: each.name
)
def test_the_job_runs_on_and_gets_the_signals_that_came_meanwhile(job, hold, ending, whole_group):
    inspector = hold()
    assert "t" in thread_states(job.pid)
    for _ in range(3):
        job.send_signal(signal.SIGRTMIN)
    (os.killpg if whole_group else os.kill)(inspector.pid, ending)
    wait_until(lambda: not thread_states(job.pid) & set("tT"))
    wait_until(lambda: counts(job)[1] == 3)


def test_the_job_runs_on_if_the_process_that_holds_it_is_killed(job, hold):
    inspector = hold()
    tracers = set()
    for thread in os.listdir(f"/proc/{job.pid}/task"):
        with open(f"/proc/{thread}/status") as status:
            tracers |= {int(line.split()[1]) for line in status if line.startswith("TracerPid:")}
    (holder,) = tracers - {0}
    os.kill(holder, signal.SIGKILL)
    wait_until(lambda: not thread_states(job.pid) & set("tT"))
    assert "pause_ended" in not_seen(json.loads(inspector.communicate("\n", TIMEOUT)[0]))


def test_no_pause_is_longer_than_was_allowed(job, hold):
    inspector = hold("--max-pause=1")
    wait_until(lambda: "t" not in thread_states(job.pid))
    report = json.loads(inspector.communicate("\n", TIMEOUT)[0])
    assert (inspector.returncode, not_seen(report)) == (3, ["pause_ended"])
    assert report["processes"][0]["pauses"]["longest_seconds"] >= 1


def test_no_signal_is_lost_and_no_call_is_interrupted(mleak, job):
    sent = 0
    for _ in range(3):
        inspector = mleak.start(mleak.program, "inspect", job.pid, "--interval=0.1", traced=False)
        while inspector.poll() is None:
            # Never more than a few ahead, as the kernel's queue has a limit.
            if counts(job)[1] > sent - 100:
                job.send_signal(signal.SIGRTMIN)
                sent += 1
        assert inspector.returncode == 0, inspector.communicate()
    wait_until(lambda: counts(job)[1] == sent)
    if platform.machine() != "x86_64":
        pytest.skip("only on x86-64 is a call restarted; the signals did arrive")
    assert counts(job) == (0, sent)


def test_a_stopped_job_stays_stopped(mleak, job):
    job.send_signal(signal.SIGSTOP)
    wait_until(lambda: thread_states(job.pid) == {"T"})
    report = inspect(mleak, job.pid)
    assert (report["verdict"], not_seen(report)) == ("inconclusive", ["stopped"])
    wait_until(lambda: thread_states(job.pid) == {"T"})
    job.send_signal(signal.SIGCONT)
    assert counts(job)[1] == 0


def test_a_job_that_is_killed_while_it_is_paused_is_said_to_have_ended(job, hold):
    inspector = hold()
    job.kill()
    _, errors = inspector.communicate("\n", TIMEOUT)
    assert inspector.returncode == 2 and f"process {job.pid} ended" in errors
    assert job.wait(TIMEOUT) == -signal.SIGKILL
