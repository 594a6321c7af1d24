"""The wheel where there is no compiler, no root and none of its libraries. gfile is in tests/io/remote."""

import json
import shutil

import pytest
from harness import PROGRAMS, blames

pytestmark = pytest.mark.wheel

JOB = PROGRAMS / "leaky_job.py"
SUITE = """
import pytest

kept = []


@pytest.mark.mleak
def test_leaks():
    kept.append(bytes(200_000))


@pytest.mark.mleak
def test_does_not():
    assert bytes(200_000)
"""


@pytest.fixture
def machine(clean_machine):
    shutil.copy(JOB, clean_machine.home)
    return clean_machine


def test_the_machine_is_what_it_claims(machine):
    code = "import os; print(os.getuid(), os.confstr('CS_GNU_LIBC_VERSION').replace(' ', '-'))"
    user, glibc = machine.run(machine.python, "-c", code).split()
    assert user != "0"
    assert machine.name in ("debian", glibc)
    assert not [
        path
        for name in ("libunwind*", "libglib*", "libdw*", "gcc")
        for path in machine.root.glob(f"**/{name}")
        if path.is_file()
    ]


def test_run_gates_and_writes_the_page(machine):
    gate = ["mleak", "run", "--check", "--write", "html=page.html", "--", machine.python, JOB.name]
    assert "mleak: no leak" in machine.run(*gate, "fixed")
    assert "leaky_job.py:12 in work" in machine.run(*gate, status=1)
    assert "kept.append(bytes(" in (machine.home / "page.html").read_text()


def test_preloading_follows_workers(machine):
    shim = machine.run("mleak", "--lib").strip()
    text = machine.run(machine.python, JOB.name, "2", LD_PRELOAD=shim, MLEAK_DIR="/home/preloaded")
    assert "mleak: 1 leak" in text
    report = json.loads(machine.run("mleak", "report", "--format", "json", "--all", "preloaded"))
    assert blames(report["findings"][0], JOB)
    assert report["losses"] == []


def test_the_pytest_plugin(machine):
    (machine.home / "test_suite.py").write_text(SUITE)
    text = machine.run("pytest", "--mleak", "test_suite.py", status=1)
    assert "test_suite.py:9 in test_leaks" in text
    assert "1 failed, 1 passed" in text


def test_the_allocator_loads(machine):
    code = "import mleak.allocator; print(mleak.allocator.stats('cpu')['allocations'])"
    assert machine.run("mleak", "run", "--allocator", "caching", "--", machine.python, "-c", code).startswith(
        "0\n"
    )
