"""How a process ended is told truly, and so is what its ending kept mleak from seeing."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from harness import PROGRAMS, blames

NOT_SOUGHT = "lost blocks were not sought"


@pytest.fixture(scope="module")
def with_cgo(tmp_path_factory):
    if not shutil.which("go"):
        pytest.skip("there is no Go here")
    folder = tmp_path_factory.mktemp("go")
    variables = os.environ | {
        "CGO_ENABLED": "1",
        "GOCACHE": str(folder),
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
    }
    subprocess.run(["go", "build", PROGRAMS / "with_cgo.go"], cwd=folder, env=variables, check=True)
    return folder / "with_cgo"


def last_end(mleak):
    process = mleak.report()["processes"][-1]
    return process["end"], process.get("status")


def test_a_cgo_program_is_not_called_killed(mleak, with_cgo):
    assert "(exited after" in mleak.command("run", "--check", "--", with_cgo).stderr
    assert last_end(mleak) == ("exited", 0)
    mleak.trace("sh", "-c", f"{with_cgo} one two; true")
    assert last_end(mleak) == ("exited", 2)
    mleak.trace(with_cgo)
    assert last_end(mleak) == ("unknown", None)
    text = mleak.command("report").stdout
    assert ("kill" in text.lower(), NOT_SOUGHT in text) == (False, True)


@pytest.mark.parametrize(("way", "status"), [("quick_exit", 4), ("syscall", 4), ("raise", -signal.SIGTERM)])
def test_lost_blocks_are_sought_however_a_program_ends_itself(mleak, build, way, status):
    assert "mleak: 1 leak" in mleak.trace(build("ends.c"), way, status=status).stderr
    assert blames(mleak.report()["findings"][0], PROGRAMS / "ends.c")
    assert last_end(mleak) == (("exited", 4) if status > 0 else ("killed", None))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=str)
@pytest.mark.parametrize(("held", "status"), [("much", 3), ("nothing", 0)])
def test_a_signal_that_prevents_the_search_is_said_to(mleak, build, number, held, status):
    job = mleak.start(build("ends.c"), held)
    job.stdout.readline()
    job.send_signal(number)
    job.wait()
    text = mleak.command("check", status=status).stdout
    assert NOT_SOUGHT in text
    assert "SIGKILL" not in text  # nobody saw which signal it was


def test_a_job_that_became_a_daemon_is_still_running(mleak, build):
    done = mleak.command("run", "--check", "--", build("ends.c"), "nothing", "daemon", status=None)
    parent, daemon = mleak.report()["processes"]
    os.kill(daemon["pid"], signal.SIGKILL)
    assert (done.returncode, parent["end"], daemon["end"]) == (3, "exited", "running")
    assert f"process {daemon['pid']} of the job is still running" in done.stderr


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_pythons_own_servants_are_not_daemons(mleak, method):
    script = f"import multiprocessing as m\nwith m.get_context('{method}').Pool(2) as p: p.map(abs, range(9))"
    assert len(mleak.trace(sys.executable, "-c", script).stderr.splitlines()) == 2
    mleak.command("run", "--check", "--", sys.executable, "-c", script)
