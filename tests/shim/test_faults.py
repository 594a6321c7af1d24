"""When recording fails, the program must not notice, and the verdict must not be clean."""

import os
import random
import shutil
import signal
import sys
import time

import pytest
from harness import PROGRAMS


@pytest.mark.parametrize("size", ["4k", "32k", "256k"])
def test_a_full_disk(mleak, build, with_private_mounts, size):
    script = f"""
        mkdir disk && mount -t tmpfs -o size={size} none disk &&
        MLEAK_DIR=disk LD_PRELOAD={mleak.shim} {build("busy.c")} 100 fork && cp -r disk {mleak.directory}
    """
    done = mleak.untraced(*with_private_mounts, "sh", "-c", script)
    assert done.stdout == "started\nok\n"
    assert "no space left" in done.stderr or "full disk" in done.stderr
    assert mleak.report()["verdict"] == "inconclusive"


def test_a_child_that_cannot_record_spoils_the_verdict(mleak):
    limit = "import os, resource; resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))"
    mleak.trace(sys.executable, "-c", f"{limit}; os.fork() or os._exit(0); os.wait()")
    assert "one of its children could not record" in mleak.command("check", status=3).stdout


def test_a_file_size_limit(mleak, build):
    done = mleak.untraced("sh", "-c", f"ulimit -f 200; LD_PRELOAD={mleak.shim} {build('busy.c')} 100")
    assert done.stdout == "started\nok\n"
    mleak.command("check", status=3)


def test_exhausted_stack_storage(mleak, build):
    done = mleak.trace(build("busy.c"), 100, MLEAK_MAX_CAPTURE="64k")
    assert done.stdout == "started\nok\n"
    assert done.stderr.count("record is incomplete") == 1
    report = mleak.report("--all")
    assert report["verdict"] == "inconclusive"
    assert "MLEAK_MAX_CAPTURE" in report["losses"][0]
    assert sum(site["count"] for site in report["unreleased"] if not site["stack"]) > 0
    assert mleak.captures()[0].stat().st_size <= 64 << 10


def test_an_unwritable_directory_gives_one_warning_for_the_whole_tree(mleak):
    done = mleak.trace(
        "sh", "-c", "/bin/echo one; /bin/echo two; exit 7", MLEAK_DIR="/proc/captures", status=7
    )
    assert done.stdout == "one\ntwo\n"
    (warning,) = done.stderr.splitlines()
    assert "cannot write to /proc/captures" in warning
    assert (
        mleak.command("run", "--check", "--dir", "/proc/captures", "echo", "ran", status=3).stdout == "ran\n"
    )


def test_a_capture_directory_deleted_midway(mleak, build):
    job = mleak.start(build("busy.c"), 300, "fork")
    job.stdout.readline()
    os.rename(mleak.directory, mleak.folder / "moved")
    stdout, stderr = job.communicate()
    assert (stdout, job.returncode) == ("ok\n", 0)
    assert "no leak" not in stderr
    mleak.command("check", "moved", status=3)


def test_sigkill_at_200_random_moments(mleak, build):
    moments = random.Random(3)
    for _ in range(200):
        job = mleak.start(build("busy.c"), 60000, MLEAK_EXACT=moments.randrange(2))
        job.stdout.readline()
        time.sleep(moments.uniform(0, 0.2) ** 2)
        job.kill()
        job.communicate()
        report = mleak.report("--all" if moments.random() < 0.1 else "--helpers")
        assert (report["losses"], [process["end"] for process in report["processes"]]) == ([], ["killed"])
        shutil.rmtree(mleak.directory)


def test_sigkill_while_captures_are_being_created(mleak):
    moments = random.Random(4)
    for _ in range(40):
        job = mleak.start("sh", "-c", "echo; while :; do /bin/true; done")
        job.stdout.readline()
        time.sleep(moments.uniform(0, 0.02))
        os.killpg(job.pid, signal.SIGKILL)
        job.communicate()
        drafts = list(mleak.directory.rglob("*.part"))
        assert mleak.report()["verdict"] == ("inconclusive" if drafts else "clean")
        shutil.rmtree(mleak.directory)


def test_reading_while_the_capture_grows(mleak, build):
    mleak.start(build("busy.c"), 60000, "fork", MLEAK_EXACT=1).stdout.readline()
    for _ in range(15):
        assert mleak.report()["losses"] == []


def test_without_shared_mappings_captures_are_written_periodically(mleak, build):
    refusing = [build("refuse_shared_mappings.c"), "env", f"LD_PRELOAD={mleak.shim}", sys.executable]
    assert "In 2 processes" in mleak.untraced(*refusing, PROGRAMS / "leaky_job.py", 2).stderr
    mleak.untraced(*refusing, PROGRAMS / "leaky_job.py", "fixed")
    mleak.command("check")

    script = (
        "import os, time; kept = [(bytes({}), time.sleep(0.01)) for _ in range(150)]; os.kill(os.getpid(), 9)"
    )
    mleak.untraced(*refusing, "-c", script.format(200000), status=-signal.SIGKILL)
    mleak.command("check", status=1)
    mleak.untraced(*refusing, "-c", script.format(1), status=-signal.SIGKILL)
    assert "refuses shared mappings" in mleak.command("check", status=3).stdout


def test_a_static_program_is_inconclusive(mleak, build):
    program = build("verdict/lost_once.c", "-static", output="static")
    assert "static" in mleak.command("run", "--check", "--", program, status=3).stderr
    assert "not traced" in mleak.command("run", "--check", "--", "env", program, status=3).stderr


def test_the_report_never_goes_into_a_file_that_took_stderrs_number(mleak):
    mleak.trace(
        sys.executable,
        "-c",
        "import os; os.close(2); os.write(os.open('data', os.O_CREAT | os.O_WRONLY), b'mine')",
    )
    assert (mleak.folder / "data").read_text() == "mine"


def test_a_closed_stderr_pipe_does_not_change_the_status(mleak):
    job = mleak.start("sh", "-c", "read line; exit 5")
    job.stderr.close()
    job.stdin.close()
    assert job.wait() == 5
