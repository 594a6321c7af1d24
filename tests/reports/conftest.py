import functools
import os
import sys

import pytest
from harness import PROGRAMS, Mleak
from keepers_support import KEEPING_JOB, MARKUP, copy_run
from reports_support import JOB, STOPPING_JOB

HOSTILE = os.fsdecode(b"<script>alert(1)<\\script>\"'`]]>\x1b[2J\xc2\x9b;|&amp;[a](b){0}\xff 7")


@pytest.fixture(scope="session")
def recorder(request, tmp_path_factory):
    """Makes installations whose runs several tests read."""

    def install():
        mleak = Mleak(request.config.option.prefix.resolve(), tmp_path_factory.mktemp("run"))
        # Whether so short a job gets a snapshot depends on the machine's speed.
        mleak.variables["MLEAK_KEEPERS"] = "0"
        return mleak

    return install


@pytest.fixture(scope="session")
def packed(recorder):
    """A pack of JOB with these arguments. Tests read packs, as those need no symbols read again."""

    @functools.cache
    def record(*arguments, source=JOB):
        mleak = recorder()
        (mleak.folder / "job.py").write_text(source)
        mleak.trace(sys.executable, "job.py", *arguments, MLEAK_REPORT=0)
        mleak.command("pack")
        return mleak.folder / "run.mleak.zst"

    return record


@pytest.fixture(scope="session")
def stopping(packed):
    """The same for STOPPING_JOB."""
    return functools.partial(packed, source=STOPPING_JOB)


@pytest.fixture(scope="session")
def hostile_accumulation(stopping):
    rename = f"fill.__code__ = fill.__code__.replace(co_name={MARKUP!r})\nfor number"
    return stopping(1, source=STOPPING_JOB.replace("for number", rename))


@pytest.fixture(scope="session")
def hostile(recorder):
    """A pack whose file, function, source, arguments, handles and variable have hostile names."""
    mleak = recorder()
    function = "</script><img src=x onerror=alert(1)>]]>\"'\x1b[31m\n\u202e www.a.invalid @x"
    source = JOB.replace(
        "256 << 10))", "256 << 10))  # </pre></script><script>alert(1)</script>]]>``` \x1b[2J"
    )
    source = source.replace('"/dev/null"', "__file__")
    source = source.replace(
        "\nmain()", f"\nload.__code__ = load.__code__.replace(co_name={function!r})\nmain()"
    )
    (mleak.folder / f"{HOSTILE}.py").write_text(source)
    mleak.trace(sys.executable, f"{HOSTILE}.py", "files", "<b>", MLEAK_REPORT=0, MALLOC_CONF=HOSTILE)
    mleak.command("pack")
    return mleak.folder / "run.mleak.zst"


@pytest.fixture(scope="session")
def gpu_run(recorder, build, link_driver, driver_folder):
    """A pool on a GPU of 18 MiB, which leaks 16 MiB and is then refused."""
    mleak = recorder()
    program = build(PROGRAMS / "cuda/own_pool.c", *link_driver)
    mleak.trace(
        program, "driver", "leak", LD_LIBRARY_PATH=driver_folder, TEST_DRIVER_MEMORY=18 << 20, status=3
    )
    return mleak.directory


@pytest.fixture(scope="session")
def recorded_without_keepers(recorder):
    @functools.cache
    def record(*arguments):
        mleak = recorder()
        (mleak.folder / "job.py").write_text(KEEPING_JOB)
        mleak.trace(sys.executable, "job.py", *arguments, MLEAK_REPORT=0)
        return mleak.directory

    return record


@pytest.fixture
def captures(mleak, recorded_without_keepers):
    """Puts a run of KEEPING_JOB with these arguments in the capture directory, and returns its captures."""
    return lambda *arguments: copy_run(mleak, recorded_without_keepers(*arguments))
