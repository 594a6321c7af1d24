"""A job cannot tell that a snapshot of it is being read."""

import os
import re
import resource
import signal
from pathlib import Path

import pytest
from harness import MIB
from snapshot_support import GROW, have_ended, keepers_of, state_of, wait_until


def signals_and_descriptors(job):
    signals = re.findall(
        r"^S(?:ig|hd)(?:Pnd|Blk|Ign|Cgt):.*", Path(f"/proc/{job.pid}/status").read_text(), re.M
    )
    assert len(signals) == 5
    return signals, {link.name: os.readlink(link) for link in Path(f"/proc/{job.pid}/fd").iterdir()}


def check_the_keeper_is_named(mleak, job):
    job.do("grow 32", "demand").finish()
    assert keepers_of(mleak.report()) == ["first_list"]


@pytest.mark.parametrize("copied", [True, False])
@pytest.mark.parametrize("setting", ["pending", "no_sigchld", "no_descriptors"])
def test_signals_descriptors_errno_and_output_are_untouched(mleak, start, no_copies, copied, setting):
    job = start().do(*[no_copies] * (not copied), "interruptible", f"set_up {setting}")
    before = signals_and_descriptors(job)
    job.do("grow 40", "demand")
    assert signals_and_descriptors(job) == before
    assert job.ask("children") == "none"
    job.send("end exit")
    job.finish(status=5)
    assert keepers_of(mleak.report()) == ["first_list"]


@pytest.mark.parametrize("setting", ["pending", "no_sigchld"])
def test_wait_sees_no_supervisor_alive_or_dead_and_the_next_event_reaps_it(start, readers, setting):
    job = start().do(f"set_up {setting}", GROW)
    ours = readers.next()
    assert job.ask("children") == "hidden"
    readers.release()
    wait_until(lambda: have_ended(ours))
    assert job.ask("children") == "hidden"
    assert job.do("hold 8").ask("children") == "none"


@pytest.mark.parametrize("has_close_range", [True, False])
def test_a_pipe_a_lock_and_a_port_are_released_on_close(start, readers, build, has_close_range):
    job = start(*[build("snapshots/sandbox.c")] * (not has_close_range))
    job.do("resources take", GROW, "resources release")
    assert not have_ended(readers.next())


@pytest.mark.parametrize("way", ["fork", "vfork"])
def test_a_child_that_comes_and_goes_leaves_the_snapshot_alone(mleak, start, readers, way):
    job = start().do(GROW)
    ours = readers.next()
    job.do(f"spawn {way}")
    assert not any(have_ended([pid]) for pid in ours)
    readers.release(10)
    check_the_keeper_is_named(mleak, job)


def test_a_child_that_a_handler_forks_during_the_wait_leaves_it_alone(start, readers, no_copies):
    job = start().do(no_copies, "interruptible fork", "hold 1")
    job.send("demand")
    supervisor, _ = readers.next()
    os.kill(job.pid, signal.SIGALRM)
    assert sorted(job.answer() for _ in range(3)) == ["child", "failed", "parent"]
    readers.release()
    assert (job.answer(), state_of(supervisor)) == ("ok", None)


@pytest.mark.parametrize("copied", [True, False])
def test_a_thread_with_the_smallest_stack_takes_one_and_ends(mleak, start, readers, no_copies, copied):
    job = start().do(*[no_copies] * (not copied))
    readers.release(not copied)
    assert (job.ask(f"in_small_thread {GROW}"), job.answer()) == ("ok", "joined")
    readers.release(copied)
    wait_until(lambda: any(mleak.directory.rglob("*.keepers")))
    assert job.ask("children") in ("hidden", "none")


def stop_and_continue(job):
    os.killpg(job.pid, signal.SIGSTOP)
    wait_until(lambda: state_of(job.pid) == "T")
    os.killpg(job.pid, signal.SIGCONT)


def test_stopping_the_job_sends_it_no_sigchld(mleak, start, readers):
    job = start().do(GROW)
    ours = readers.next()
    stop_and_continue(job)
    readers.release(10)
    wait_until(lambda: have_ended(ours))
    assert job.ask("children") == "hidden"
    check_the_keeper_is_named(mleak, job)


def test_a_job_that_is_stopped_while_it_waits_gets_its_answer(start, readers, no_copies):
    job = start().do(no_copies)
    job.send("demand")
    readers.next()
    stop_and_continue(job)
    readers.release()
    assert job.answer() == "ok"


def test_threads_that_wait_for_the_lock_meanwhile_do_not_give_up(mleak, start, readers, no_copies, build):
    short_seconds = build("snapshots/short_seconds.c", "-shared", "-fPIC")
    job = start(LD_PRELOAD=f"{mleak.shim} {short_seconds}").do(no_copies)
    job.send("beside demand")
    readers.next()
    assert job.ask("hold 1") == "waited"
    readers.release()
    assert (job.answer(), job.answer()) == ("ok", "ok")
    job.finish()
    mleak.command("check")


@pytest.mark.parametrize(
    ("order", "send"), [("demand", os.kill), ("beside demand", os.killpg)], ids=["alone", "beside a thread"]
)
def test_ctrl_c_ends_the_wait_though_its_handler_returns(start, readers, no_copies, order, send):
    job = start().do(no_copies, "interruptible")
    job.send(order)
    ours = readers.next()
    send(job.pid, signal.SIGINT)
    assert job.answer() == "failed"
    assert have_ended(ours)


def test_a_reader_that_crashes_could_leave_no_core_file(start, readers):
    start().do(GROW)
    assert [resource.prlimit(pid, resource.RLIMIT_CORE) for pid in readers.next()] == [(0, 0)] * 2


def test_mleak_run_counts_none_of_our_processes(mleak, puppet):
    mleak.command("run", "--", puppet, "grow 40", "demand", "end exit", status=5)
    report = mleak.report()
    assert ([each["status"] for each in report["processes"]], report["untraced"]) == ([5], [])
    assert keepers_of(report) == ["first_list"]


def test_an_untraced_child_is_not_charged_for_a_snapshot(mleak, start):
    os.mkfifo(mleak.folder / "gate")
    job = start().do("set_up large")
    job.send("beside untraced_shell read _ <gate")
    with open(mleak.folder / "gate", "w") as gate:
        job.do("demand")
        gate.write("\n")
    assert job.answer() == "ok"
    job.finish()
    (shell,) = mleak.report()["untraced"]
    assert shell["peak_resident"] < 2 * MIB
