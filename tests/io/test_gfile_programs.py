"""gfile in other interpreters, beside other libraries, and under mleak."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest
from harness import ROOT

PROGRAMS = Path(__file__).parent / "programs"
OPERATIONS = int(os.environ.get("MLEAK_TEST_GFILE_OPERATIONS", 30_000))
SEEDS = int(os.environ.get("MLEAK_TEST_GFILE_SEEDS", 60))


def test_mixed_operations_are_clean(mleak, package_folder):
    command = [sys.executable, PROGRAMS / "soak.py", OPERATIONS]
    result = mleak.command(
        "run", "--exact", "--check", "--", *command, PYTHONPATH=package_folder, PYTHONMALLOC="malloc"
    )
    assert result.stdout.startswith(f"{OPERATIONS} operations")
    assert mleak.report()["verdict"] == "clean"


@pytest.mark.parametrize("minor", range(9, 15))
def test_one_build_serves_every_python(run_python, python_of, minor):
    output = run_python(python_of(f"python3.{minor}"), PROGRAMS / "soak.py", 5000, PYTHONMALLOC="debug")
    assert output.startswith("5000 operations")


def test_importing_loads_nothing_heavy(run_python):
    program = (
        "import sys, os; old = set(sys.modules); from mleak import gfile; print(*set(sys.modules) - old)"
    )
    loaded = {name.partition(".")[0] for name in run_python(sys.executable, "-S", "-c", program).split()}
    assert loaded <= {"mleak", "__future__", "atexit", "errno", "io", "codecs", "copyreg"}


@pytest.mark.frameworks
def test_tensorflow_agrees(run_python, python_of):
    assert run_python(python_of("tf2"), PROGRAMS / "differential.py", 0, SEEDS).startswith("agreed")


@pytest.mark.frameworks
def test_torch(run_python, python_of):
    assert run_python(python_of("torch"), PROGRAMS / "libraries.py", "torch") == "torch\n"


@pytest.mark.parametrize(
    ("environment", "scenario"),
    [
        ("python", "pools"),
        pytest.param("torch", "loader", marks=pytest.mark.frameworks),
        pytest.param("tf2", "tensorflow", marks=pytest.mark.frameworks),
    ],
)
def test_errors_reach_another_process(run_python, python_of, environment, scenario):
    assert run_python(python_of(environment), PROGRAMS / "workers.py", scenario) == f"{scenario}\n"


@pytest.mark.parametrize(("library", "module"), [("numpy", "numpy"), ("pandas", "pandas"), ("pillow", "PIL")])
def test_library(run_python, library, module):
    if not importlib.util.find_spec(module):
        pytest.skip(f"{library} is not installed")
    assert run_python(sys.executable, PROGRAMS / "libraries.py", library) == f"{library}\n"


def test_the_package_imports_gfile_when_asked(run_python):
    assert (
        run_python(sys.executable, "-c", "import mleak; mleak.step(); print(mleak.gfile.isdir('.'))")
        == "True\n"
    )


def test_a_missing_extension_is_explained(mleak):
    result = mleak.untraced(
        sys.executable, "-B", "-c", "import mleak.gfile", PYTHONPATH=ROOT / "python", status=1
    )
    assert "install mleak with pip" in result.stderr


def test_a_free_threaded_python_gets_an_import_error(run_python, python_of):
    program = "try:\n    import mleak.gfile\nexcept ImportError as error:\n    print(error)"
    assert "no build for free-threaded Python" in run_python(python_of("python3.13t"), "-c", program)
