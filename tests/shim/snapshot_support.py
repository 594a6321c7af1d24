"""Drives programs/snapshots/puppet.c, and holds the readers of its snapshots open."""

import os
import select
import shlex
import shutil
import time
from pathlib import Path

import pytest

# Below the 20 s after which a supervisor ends its reader unasked.
PATIENCE = 15

# So many steps of growth call for one snapshot, and as many again for a second.
GROW = "grow 8"


def read_line(fd):
    """Unbuffered, so that nothing is read beyond it. At the end of the input it is empty."""
    line = b""
    while True:
        assert select.select([fd], [], [], PATIENCE)[0], "there is no answer"
        if (letter := os.read(fd, 1)) in (b"", b"\n"):
            return line.decode()
        line += letter


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def have_ended(pids):
    """An orphan stays a zombie for as long as init pleases."""
    return all(state_of(pid) in (None, "Z", "X") for pid in pids)


def keepers_of(report):
    return [keeper["name"] for finding in report["findings"] for keeper in finding.get("keepers", [])]


def why_no_keeper(report):
    (finding,) = report["findings"]
    return finding["no_keeper"]["reason"]


def copy_installation(prefix, folder):
    shutil.copytree(prefix, folder, ignore=shutil.ignore_patterns("python", "share"))
    return folder


class Job:
    def __init__(self, process):
        self.process, self.pid = process, process.pid

    def send(self, order):
        os.write(self.process.stdin.fileno(), f"{order}\n".encode())

    def answer(self):
        return read_line(self.process.stdout.fileno())

    def ask(self, order):
        self.send(order)
        return self.answer()

    def do(self, *orders):
        for order in orders:
            assert self.ask(order) == "ok", order
        return self

    def finish(self, status=0):
        output, errors = self.process.communicate(timeout=PATIENCE)
        assert (self.process.returncode, output) == (status, ""), errors
        return errors


class Readers:
    """Each says that it has started, and goes on when it is released."""

    def __init__(self, folder):
        for name in ("started", "released"):
            os.mkfifo(folder / name)
        self.started, self.released = (os.open(folder / name, os.O_RDWR) for name in ("started", "released"))

    def next(self):
        """The pids of a supervisor and its reader."""
        return [int(pid) for pid in read_line(self.started).split()]

    def release(self, count=1):
        os.write(self.released, b"\n" * count)


@pytest.fixture(scope="session")
def stub_installation(prefix, tmp_path_factory):
    folder = copy_installation(prefix, tmp_path_factory.mktemp("stub") / "prefix")
    (folder / "bin/mleak").write_text(
        "#!/bin/sh\n"
        'if [ "$1" = --read-snapshot ]; then echo $PPID $$ >started; read -r _ <released; fi\n'
        f'exec {shlex.quote(str(prefix / "bin/mleak"))} "$@"\n'
    )
    return folder


@pytest.fixture
def readers(mleak, stub_installation):
    mleak.shim = stub_installation / "lib/libmleak.so"
    held = Readers(mleak.folder)
    yield held
    os.close(held.started)
    os.close(held.released)


@pytest.fixture(scope="session")
def puppet(build):
    return build("snapshots/puppet.c", "-rdynamic", "-Wl,-z,now")


@pytest.fixture(scope="session")
def no_copies(build):
    """The order after which a snapshot shares the job's memory, and the thread that takes it waits."""
    return f"set_up {build('plugin.c', '-shared', '-fPIC', output='libibverbs.so.1')}"


@pytest.fixture
def start(mleak, puppet):
    def start_job(*launcher, **variables):
        """The launcher is not traced."""
        preload = variables.pop("LD_PRELOAD", mleak.shim)
        return Job(mleak.start(*launcher, "env", f"LD_PRELOAD={preload}", puppet, traced=False, **variables))

    return start_job
