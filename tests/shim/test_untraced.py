"""A job that was not traced is never clean, and a small tool that was not traced spoils nothing."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from harness import MIB, PROGRAMS, blames

JOB = PROGRAMS / "leaky_job.py"
NOBODY = 65534
WORK = "import hashlib; hashlib.pbkdf2_hmac('sha256', b'', b'', 300000)"
WAYS = {
    "subprocess": "subprocess.run(command, env={})",
    "fork": "subprocess.run(command, env={}, preexec_fn=int)",
    "posix_spawn": "os.waitpid(os.posix_spawn(command[0], command, {}), 0)",
    "posix_spawnp": "os.waitid(os.P_PID, os.posix_spawnp(command[0], command, {}), os.WEXITED)",
    "exec": "os.execve(command[0], command, {})",
    "fexecve": "os.execve(os.open(command[0], os.O_RDONLY), command, {})",
    "no_tree": "subprocess.run(command, env={'LD_PRELOAD': os.environ['LD_PRELOAD'], 'TMPDIR': '.'})",
    "other_preload": "subprocess.run(command, env=os.environ | {'LD_PRELOAD': 'libm.so.6'})",
}
SHELLS = {
    "system": "os.system(shlex.join(command))",
    "popen": "libc.pclose(ctypes.c_void_p(libc.popen(shlex.join(command).encode(), b'r')))",
}


def starting(way, *command):
    prologue = (
        "import ctypes, os, shlex, subprocess; libc = ctypes.CDLL(None); libc.popen.restype = ctypes.c_void_p"
    )
    return sys.executable, "-c", f"{prologue}; command = {[str(word) for word in command]}; {way}"


def check(mleak, *command, status, options=()):
    return mleak.command("run", "--check", *options, "--", *command, status=status).stderr


@pytest.fixture
def static(build):
    return build("tool.c", "-static", output="static_tool")


@pytest.mark.parametrize("way", WAYS)
def test_a_python_with_a_cleared_environment_is_missed_and_can_be_restored(mleak, way):
    command = starting(WAYS[way], sys.executable, JOB)
    assert "--keep-preload" in check(mleak, *command, status=3)
    (untraced,) = mleak.report(max(mleak.directory.iterdir()))["untraced"]
    assert (untraced["reason"], untraced["python"]) == ("environment", True)
    check(mleak, *command, status=1, options=["--keep-preload"])
    report = mleak.report()
    assert (report["untraced"], blames(report["findings"][0], JOB)) == ([], True)


def test_restoring_keeps_the_childs_own_variables_and_passes_on_the_options(mleak):
    command = ("env", "-i", "LD_PRELOAD=libm.so.6", "MINE=1", "env")
    lines = mleak.trace(*command, MLEAK_KEEP_PRELOAD=1, MLEAK_FLOOR="2M").stdout.splitlines()
    variables = dict(line.split("=", 1) for line in lines)
    assert variables.pop("MLEAK_TREE")
    assert variables == {
        "LD_PRELOAD": f"{mleak.shim}:libm.so.6",
        "MINE": "1",
        "MLEAK_FLOOR": "2M",
        "MLEAK_KEEP_PRELOAD": "1",
    }


def test_a_cleared_environment_stays_cleared_unless_asked(mleak):
    assert mleak.trace("env", "-i", "env").stdout == ""


@pytest.mark.parametrize("way", SHELLS)
def test_a_shell_that_libc_starts_is_missed_too(mleak, build, way):
    cleared = f"del os.environ['LD_PRELOAD']; {SHELLS[way]}"
    assert "system() or popen()" in check(mleak, *starting(cleared, build("tool.c"), 0, 80), status=3)
    check(mleak, *starting(cleared, "true"), status=0)
    check(mleak, *starting(SHELLS[way], sys.executable, JOB), status=1)


@pytest.mark.parametrize("first_line", [f"#!{sys.executable}", "#!/usr/bin/env python3"], ids=["path", "env"])
def test_a_python_script_is_known_by_its_first_line(mleak, first_line):
    script = mleak.folder / "train"
    script.write_text(f"{first_line}\n")
    script.chmod(0o755)
    check(mleak, *starting(WAYS["subprocess"], script), status=3)
    assert mleak.report()["untraced"][0]["python"]


@pytest.mark.parametrize(("command", "status"), [("true; {} -c pass", 3), ("echo python3-config", 0)])
def test_a_python_is_known_in_a_shells_command(mleak, command, status):
    way = "subprocess.run(command[0], shell=True, env={})"
    check(mleak, *starting(way, command.format(sys.executable)), status=status)


def test_env_i(mleak):
    assert "--keep-preload" in check(mleak, "env", "-i", sys.executable, JOB, status=3)
    check(mleak, "env", "-i", sys.executable, JOB, status=1, options=["--keep-preload"])


def test_tox(mleak):
    (mleak.folder / "tox.ini").write_text(
        f"[tox]\nno_package = true\n[testenv]\ncommands = python {JOB} {{posargs}}\n"
    )
    mleak.variables |= {"HOME": mleak.folder, "VIRTUALENV_NO_SEED": 1, "VIRTUALENV_NO_PERIODIC_UPDATE": 1}
    tox = Path(sys.executable).with_name("tox")
    mleak.untraced(tox, "--notest")
    assert "--keep-preload" in check(mleak, tox, status=3)
    check(mleak, tox, status=1, options=["--keep-preload"])
    assert [blames(finding, JOB) for finding in mleak.report()["findings"]] == [True]
    check(mleak, tox, "--", "fixed", status=0, options=["--keep-preload"])


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("script", ["{}", "{}; true", "{} & wait", "{} 200 & exit"])
def test_a_static_job_under_a_shell(mleak, static, shell, script):
    assert "static" in check(mleak, shell, "-c", script.format(static), status=3)


@pytest.mark.parametrize(("milliseconds", "mebibytes"), [(1000, 0), (0, 80)], ids=["time", "memory"])
def test_a_child_with_a_real_share_matters_unless_it_is_allowed(mleak, static, milliseconds, mebibytes):
    command = starting("subprocess.run(command)", static, milliseconds, mebibytes)
    assert "--allow-untraced static_tool" in check(mleak, *command, status=3)
    (untraced,) = mleak.report()["untraced"]
    assert untraced["cpu_seconds"] >= milliseconds / 1100
    assert untraced["peak_resident"] == pytest.approx(mebibytes * MIB, abs=16 * MIB)
    assert "note: " in mleak.command("check", "--allow-untraced", "static_tool").stdout


@pytest.mark.parametrize(
    "way", ["subprocess.run(command, env={})", "child = subprocess.Popen(command, env={})"]
)
def test_small_tools_spoil_nothing_even_beside_a_large_parent(mleak, static, way):
    script = f"data = b'x' * (200 << 20); [exec({way!r}) for _ in range(30)]; {WORK}"
    for tool in (static, "/bin/true"):
        text = check(mleak, *starting(script, tool), status=0)
        assert "Not traced: 1 small tool" in text
        assert len(text.splitlines()) == 3  # one names the parent's data
        assert len(mleak.report()["untraced"]) == 30


def test_a_program_that_fails_to_start_is_not_missed(mleak):
    (mleak.folder / "python").write_bytes(b"\x7fELF")
    (mleak.folder / "python").chmod(0o755)
    way = "\ntry: subprocess.run(command, env={})\nexcept OSError: pass"
    for program in ("./python", "./python3"):
        check(mleak, *starting(f"pass{way}", program), status=0)
        assert mleak.report()["untraced"] == []


def test_a_static_launcher_gets_no_blame_for_what_it_started(mleak, static):
    check(mleak, static, 0, 0, sys.executable, "-c", f"data = b'x' * (200 << 20); {WORK}", status=0)
    check(mleak, static, 0, 0, sys.executable, JOB, status=1)


def test_a_static_job_is_not_excused_by_the_tool_that_it_calls(mleak, static):
    assert "static" in check(mleak, static, 0, 0, "true", status=3)


def test_a_child_that_confines_itself_counts_as_untraced(mleak, build):
    command = starting("subprocess.run(command)", build("confined.c"), "exec", build("tool.c"), 0, 80)
    assert "seccomp" in check(mleak, *command, status=3)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start a program as another user")
@pytest.mark.parametrize("launcher", ["python", "setpriv"])
def test_another_users_child(mleak, launcher):
    dd = [shutil.which("dd"), "if=/dev/zero", "of=/dev/null", "bs=80M", "count=1"]
    command = {
        "python": starting(f"subprocess.run(command, user={NOBODY}, cwd='/')", *dd),
        "setpriv": ["sh", "-c", f"setpriv --reuid={NOBODY} {shlex.join(dd)}; true"],
    }[launcher]
    assert "another user" in check(mleak, *command, status=3)


def test_a_pack_keeps_what_was_not_traced(mleak, static):
    check(mleak, static, 0, 80, status=3)
    mleak.command("pack", "-o", "run.zst", status=None)
    assert mleak.report("run.zst")["untraced"] == mleak.report()["untraced"] != []


@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-1], lambda data: b"x" + data[1:]], ids=["cut", "foreign"]
)
def test_a_bad_child_note_is_named(mleak, spoil):
    mleak.command("run", "true")
    (note,) = mleak.directory.rglob("*.child")
    note.write_bytes(spoil(note.read_bytes()))
    done = mleak.command("report", "--format", "json", status=2)
    assert (note.name in done.stderr, json.loads(done.stdout)["verdict"]) == (True, "inconclusive")
