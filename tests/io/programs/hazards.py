"""Usage: hazards.py NAME. Checks that need a process of their own."""

import contextlib
import gzip
import os
import signal
import sys
import threading
from pathlib import Path

from mleak import gfile
from mleak.gfile import errors


@contextlib.contextmanager
def raises(kind):
    try:
        yield
    except kind:
        return
    raise AssertionError(f"no {kind.__name__}")


def full_disk():
    with gfile.open("/mnt/checkpoint", "wb", atomic=True) as file:
        file.write(b"old")
    file = gfile.open("/mnt/checkpoint", "wb", atomic=True)
    with raises(errors.ResourceExhaustedError):
        file.write(bytes(2 << 20))
    with raises(errors.ResourceExhaustedError):
        file.close()
    with gfile.open("large", "wb") as file:
        file.write(bytes(2 << 20))
    with raises(errors.ResourceExhaustedError):
        gfile.copy("large", "/mnt/copy")
    with raises(errors.UnimplementedError):
        gfile.rename("large", "/mnt/moved")
    assert gfile.listdir("/mnt") == ["checkpoint"]
    assert gfile.GFile("/mnt/checkpoint").read() == "old"


def interrupt():
    """A handler that returns lets the read go on, and one that raises ends it. Neither loses a byte."""
    output, feed = os.pipe()
    file = gfile.GFile(f"/proc/self/fd/{output}", "rb")

    def once_blocked(handler):
        signal.signal(signal.SIGALRM, handler)
        reader = os.getpid()
        if os.fork() == 0:
            while Path(f"/proc/{reader}/stat").read_text().rpartition(") ")[2][0] != "S":
                os.sched_yield()
            os.kill(reader, signal.SIGALRM)
            os._exit(0)

    os.write(feed, b"first ")
    assert file.read(1) == b"f"
    with raises(KeyboardInterrupt):
        once_blocked(signal.default_int_handler)
        file.readline()
    once_blocked(lambda *_: os.write(feed, b"line\n"))
    assert file.readline() == b"irst line\n"


def fork():
    """A worker that drops its copies must not write its parent's buffer, or delete its temporary file."""
    files = [gfile.open("log", "a"), gfile.open("data.gz", "w"), gfile.open("new", "w", atomic=True)]
    for index in range(len(files)):
        files[index].write("once")
    if os.fork() == 0:
        files.clear()
        os._exit(0)
    assert os.wait()[1] == 0
    for file in files:
        file.close()
    assert gfile.GFile("log").read() == gfile.GFile("new").read() == "once"
    assert gzip.decompress(gfile.GFile("data.gz", "rb").read()) == b"once"


def permissions():
    for name in ("top/open", "top/shut"):
        gfile.makedirs(name)
        gfile.GFile(f"{name}/file", "w").close()
    os.chdir("top")
    os.chmod("shut", 0)
    if os.geteuid() == 0:
        os.setresuid(65534, 65534, 0)
    assert gfile.glob("*/*") == gfile.glob("*/file") == ["./open/file"]
    assert not gfile.exists("shut/file")
    failures = []
    assert len(list(gfile.walk(".", onerror=failures.append))) == 2
    assert [type(failure) for failure in failures] == [errors.PermissionDeniedError]
    for refused in (gfile.listdir, gfile.rmtree, lambda path: gfile.GFile(f"{path}/file").read()):
        with raises(errors.PermissionDeniedError):
            refused("shut")
    os.setresuid(*[os.getresuid()[2]] * 3)
    os.chmod("shut", 0o700)


def dropped_on_full_disk():
    reports = []
    sys.unraisablehook = reports.append
    gfile.GFile("/dev/full", "w").write("lost")
    assert [report.exc_type for report in reports] == [errors.ResourceExhaustedError]


def daemon_thread():
    has_written = threading.Event()

    def log():
        writer = gfile.TFRecordWriter("events", "GZIP")
        writer.write(b"kept")
        with gfile.open("half", "wb", atomic=True):
            has_written.set()
            threading.Event().wait()

    threading.Thread(target=log, daemon=True).start()
    has_written.wait()


def many_small_files():
    """The leak in TensorFlow: each small file that was read kept a whole block."""
    with gfile.GFile("small", "w") as file:
        file.write("one\ntwo\n")
    files = [gfile.GFile("small") for _ in range(200)]
    assert {file.readline() for file in files} == {"one\n"}
    assert gfile.buffer_memory() == len(files) * (16 << 10)
    assert {file.read() for file in files} == {"two\n"}
    assert gfile.buffer_memory() == 0


globals()[sys.argv[1]]()
print("ok")
