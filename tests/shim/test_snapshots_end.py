"""No process of a snapshot outlives the job."""

import os
import signal

import pytest
from snapshot_support import GROW, have_ended, state_of, wait_until


def check_it_ends_alone(job, way, ours):
    if way == "exec":
        assert job.answer() == "none"
    else:
        job.finish(status=5)
    assert [state_of(pid) for pid in ours] == [None] * len(ours)


def test_a_reader_that_is_stuck_ends_before_the_job_does(start, readers):
    """All in one test, since each job waits some seconds for its reader."""
    cases = []
    for way in ("exit", "_exit", "exec"):
        job = start().do(GROW)
        cases.append((job, way, readers.next()))
        job.do(GROW)
    for job, way, _ in cases:
        job.send(f"end {way}")
    for case in cases:
        check_it_ends_alone(*case)


@pytest.mark.parametrize("way", ["exit", "_exit", "exec"])
def test_a_handler_may_end_the_job_during_the_wait(start, readers, no_copies, way):
    job = start().do(no_copies, f"interruptible {way}")
    job.send("demand")
    ours = readers.next()
    os.kill(job.pid, signal.SIGALRM)
    check_it_ends_alone(job, way, ours)


def test_none_begins_while_an_exec_is_under_way(mleak, start, build):
    late = build("snapshots/late_demand.c", "-shared", "-fPIC")
    job = start(LD_PRELOAD=f"{mleak.shim} {late}")
    assert (job.ask("end exec"), job.answer()) == ("refused", "none")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=lambda number: number.name)
@pytest.mark.parametrize("thread", ["", "beside "], ids=["main", "other"])
@pytest.mark.parametrize("copied", [True, False])
def test_a_signal_that_kills_the_job_ends_them(start, readers, no_copies, copied, thread, number):
    job = start().do(*[no_copies] * (not copied))
    job.send(thread + GROW)
    ours = readers.next()
    os.kill(job.pid, number)
    assert job.process.wait() == -number
    wait_until(lambda: have_ended(ours))


def test_a_seccomp_filter_ends_them_first_and_none_follows(start, readers):
    job = start().do(GROW)
    ours = readers.next()
    job.do("set_up seccomp", "grow 32")
    assert have_ended(ours)
    assert (job.ask("demand"), job.ask("children")) == ("failed", "none")


def test_a_supervisor_that_is_killed_takes_its_reader_along_and_another_follows(start, readers):
    job = start().do(GROW)
    ours = readers.next()
    os.kill(ours[0], signal.SIGKILL)
    wait_until(lambda: have_ended(ours))
    readers.release()
    assert job.do("demand").ask("children") == "none"
