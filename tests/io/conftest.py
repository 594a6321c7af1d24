import importlib
import sys
import uuid

import pytest


@pytest.fixture(scope="session")
def gfile(package_folder):
    """The installed module, loaded into the test's own process."""
    sys.path.insert(0, str(package_folder))
    return importlib.import_module("mleak.gfile")


@pytest.fixture(scope="session")
def errors(gfile):
    return gfile.errors


@pytest.fixture(params=["local", "file", "ram"])
def root(request, gfile, tmp_path):
    """An empty directory, as text with no slash at its end. The conformance tests need nothing else."""
    if request.param != "ram":
        yield f"file://{tmp_path}" if request.param == "file" else str(tmp_path)
        return
    path = f"ram://{uuid.uuid4().hex}"
    gfile.mkdir(path)
    yield path
    gfile.rmtree(path)


@pytest.fixture
def put(gfile):
    def write(path, data=b""):
        with gfile.GFile(path, "wb") as file:
            file.write(data)
        return path

    return write


@pytest.fixture
def get(gfile):
    def read(path):
        with gfile.GFile(path, "rb") as file:
            return file.read()

    return read


@pytest.fixture
def run_python(mleak, package_folder):
    """Runs an interpreter that finds the installed package, and returns what it prints."""

    def run(*command, **options):
        return mleak.untraced(*command, PYTHONPATH=package_folder, TF_CPP_MIN_LOG_LEVEL=3, **options).stdout

    return run
