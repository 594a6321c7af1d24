"""What `mleak inspect` says of a process that it cannot see into, and what it shows of one that it can."""

import json
import os
import re
import subprocess
import sys

import pytest
from harness import TIMEOUT
from inspect_support import (
    FOLDER,
    GROWS,
    QUICKLY,
    inspect,
    keepers_in,
    not_seen,
    stall,
    start,
    thread_states,
    wait_until,
)

IDLE = "print('ready', flush=True); input()"
# It may still read the installation, wherever that is.
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


@pytest.fixture
def as_root():
    if os.geteuid() or subprocess.run(["env", *NOBODY, "true"], capture_output=True).returncode:
        pytest.skip("needs root and setpriv, to be another user")


@pytest.fixture
def in_container(with_private_mounts):
    prefix = [*with_private_mounts, "--pid", "--fork", "--kill-child"]
    if subprocess.run([*prefix, "--mount-proc", "true"], capture_output=True).returncode:
        pytest.skip("this machine does not allow a PID namespace with its own /proc")
    return prefix


def refusal(mleak, *arguments, prefix=()):
    done = mleak.untraced(*prefix, mleak.program, "inspect", *arguments, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1
    return done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "takes the id of one process"),
        (["12", "13"], "takes the id of one process"),
        (["train.py"], "train.py is not the id of a process"),
        (["0"], "0 is not the id of a process"),
        ([1 << 30], f"there is no process {1 << 30}"),
        ([1 << 30, "--interval=soon"], "--interval soon is not valid"),
        ([1 << 30, "--interval=nan"], "--interval nan is not valid"),
        ([1 << 30, "--max-pause=0"], "--max-pause 0 is not valid"),
        ([1 << 30, "--floor=0"], "--floor 0 is not valid"),
        ([1 << 30, "--format=html"], "use one of text, json"),
    ],
)
def test_bad_input(mleak, arguments, words):
    assert words in refusal(mleak, *arguments)


def test_help_has_an_example(mleak):
    assert "Example:\n  mleak inspect " in mleak.command("inspect", "--help").stdout


def test_a_zombie(mleak):
    job = start(mleak, sys.executable, "-c", IDLE)
    job.kill()
    wait_until(lambda: thread_states(job.pid) == {"Z"})
    assert f"is a zombie, with no memory, until its parent {os.getpid()} waits" in refusal(mleak, job.pid)


def test_a_thread(mleak, build):
    job = start(mleak, build(FOLDER / "waits.c"))
    thread = min(set(os.listdir(f"/proc/{job.pid}/task")) - {str(job.pid)})
    assert f"{thread} is a thread of process {job.pid}; use `mleak inspect {job.pid}`" in refusal(
        mleak, thread
    )


def test_a_process_that_has_a_debugger(mleak):
    trace_me = "import ctypes, time; ctypes.CDLL(None).ptrace(0, 0, 0, 0); print('ready', flush=True)"
    job = start(mleak, sys.executable, "-c", f"{trace_me}; time.sleep(1000)")
    assert f"is already traced by process {os.getpid()} (python" in refusal(mleak, job.pid)


def test_a_job_that_ends_after_the_first_snapshot(mleak, build):
    job = start(mleak, sys.executable, "-c", IDLE)
    inspector = stall(mleak, build, job.pid, pause=2)
    job.kill()
    report = json.loads(inspector.communicate("\n", TIMEOUT)[0])
    assert (inspector.returncode, not_seen(report)) == (3, ["ended"])


def test_another_users_process(mleak, as_root):
    job = start(mleak, sys.executable, "-c", IDLE)
    said = refusal(mleak, job.pid, prefix=NOBODY)
    assert "belongs to user 0, and mleak runs as user 65534" in said
    assert f"`sudo {mleak.program} inspect {job.pid}`" in said


def test_root_without_the_capability(mleak, as_root):
    job = start(mleak, sys.executable, "-c", IDLE)
    assert "--cap-add SYS_PTRACE" in refusal(mleak, job.pid, prefix=["setpriv", "--bounding-set=-sys_ptrace"])


@pytest.mark.parametrize(
    ("scope", "words"),
    [(0, "is not dumpable"), (1, "sysctl kernel.yama.ptrace_scope=0"), (3, "Start the job with `mleak run`")],
)
def test_a_users_own_process(mleak, build, as_root, with_private_mounts, scope, words):
    """The kernel refuses as the job is not dumpable. Yama's setting is a stand-in that only mleak sees."""
    job = start(mleak, *NOBODY, build(FOLDER / "waits.c"), "undumpable")
    folder = "/proc/sys/kernel"
    script = (
        f'mount -t tmpfs none {folder}; mkdir {folder}/yama; echo $0 >{folder}/yama/ptrace_scope; exec "$@"'
    )
    assert words in refusal(
        mleak, job.pid, prefix=["unshare", "--mount", "sh", "-ec", script, scope, *NOBODY]
    )


def test_a_job_in_a_container_is_read_with_its_own_files(mleak, in_container):
    script = 'mount -t tmpfs none /mnt; cp -p "$1"/*.py /mnt; exec "$0" /mnt/grows.py attribute calm'
    job = start(mleak, *in_container, "--mount-proc", "sh", "-ec", script, sys.executable, FOLDER)
    report = inspect(mleak, job.pid)
    assert keepers_in(report) == [["recorder.outputs"]]
    assert report["findings"][0]["likely_lines"][0]["file"] == "/mnt/grows.py"


def test_an_id_from_inside_a_container_is_translated(mleak, in_container):
    # In the outer namespace, which mleak shares, the job's inner id has been used and freed.
    inner = "for _ in 1 2 3 4 5 6; do env true; done; sleep 1000 & echo $!; wait"
    outer = f"unshare --pid --fork sh -c '{inner}' | {{ read id; \"$0\" inspect $id; kill -9 -1; }} 2>&1"
    done = mleak.untraced(*in_container, "--mount-proc", "sh", "-c", outer, mleak.program, status=None)
    assert re.search(r"process (\d+) has that id inside its container; use `mleak inspect \1`", done.stdout)


def test_a_proc_of_another_namespace(mleak, in_container):
    assert "another PID namespace" in refusal(mleak, 1 << 30, prefix=in_container)


def test_an_unknown_malloc_is_not_called_clean(mleak, build):
    (mleak.folder / "bump.c").write_text(
        "static char arena[1 << 26]; static _Atomic unsigned long used;"
        "void *malloc(unsigned long size) { return arena + (used += size = (size + 15) & -16) - size; }"
        "void free(void *block) { (void)block; }"
    )
    job = start(
        mleak, build(FOLDER / "waits.c"), LD_PRELOAD=build(mleak.folder / "bump.c", "-shared", "-fPIC")
    )
    report = inspect(mleak, job.pid)
    assert (report["verdict"], not_seen(report)) == ("inconclusive", ["unknown_malloc"])


def test_with_no_memory_to_spare_nothing_is_called_clean(mleak, as_root, with_private_mounts):
    job = start(mleak, sys.executable, GROWS, "attribute", "calm")
    (mleak.folder / "meminfo").write_text("MemAvailable: 1024 kB\n")
    script = 'mount --bind meminfo /proc/meminfo; exec "$@"'
    command = "sh", "-ec", script, "-", mleak.program, "inspect", job.pid, *QUICKLY, "--format=json"
    # A new user namespace would take away the right to read the job.
    done = mleak.untraced("unshare", "--mount", *command, "-o", "report.json", status=None)
    assert (done.returncode in (1, 3), done.stdout) == (True, "")
    assert "no_room" in not_seen(json.loads((mleak.folder / "report.json").read_text()))


def test_a_job_that_has_the_shim(mleak):
    job = start(mleak, sys.executable, GROWS, "attribute", "calm", LD_PRELOAD=mleak.shim, MLEAK_KEEPERS=0)
    text = mleak.command("inspect", job.pid, *QUICKLY, status=1).stdout
    assert "Kept by `recorder.outputs`" in text and "`mleak report` can say more" in text


def test_each_thread_has_its_name_and_line_as_plain_text(mleak):
    (mleak.folder / "job.py").write_text(
        "import threading\n"
        "def serve():\n"
        "    print('ready', flush=True); threading.Event().wait()  # \x1b[2J\n"
        "threading.Thread(target=serve, name='\\x1b[31m\\u00e9', daemon=True).start(); input()\n"
    )
    job = start(mleak, sys.executable, "job.py")
    (process,) = inspect(mleak, job.pid)["processes"]
    assert [(each["name"], each["at"]["line"], each["at"]["function"]) for each in process["threads"]] == [
        ("MainThread", 4, "<module>"),
        ("\x1b[31mé", 3, "serve"),
    ]
    assert {each["tid"] for each in process["threads"]} == set(map(int, os.listdir(f"/proc/{job.pid}/task")))
    text = mleak.command("inspect", job.pid, *QUICKLY).stdout
    assert "\x1b" not in text and "\\x1b[31mé: job.py:3 in serve" in text and "# \\x1b[2J" in text

    with open(mleak.folder / "job.py", "a") as edited:
        print("# edited", file=edited)
    assert "source" not in inspect(mleak, job.pid)["processes"][0]["threads"][0]["at"]
