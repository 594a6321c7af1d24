"""The caching allocator on a real GPU."""

import pytest
from harness import ROOT

PROGRAMS = ROOT / "tests/allocator/programs"
pytestmark = pytest.mark.gpu


@pytest.fixture
def run(mleak, python_with, package_folder):
    path = [package_folder, mleak.variables.get("PYTHONPATH")]
    mleak.variables["PYTHONPATH"] = ":".join(str(folder) for folder in path if folder)
    mleak.variables["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # for results that repeat
    return lambda framework, *arguments, **more: (
        mleak.untraced(python_with(framework), PROGRAMS / f"gpu_{framework}.py", *arguments, **more).stdout
    )


@pytest.mark.parametrize("job", ["train", "streams", "graph"])
def test_results_are_those_of_pytorchs_own_allocator(run, job):
    stock = run("torch", "stock", job)
    for settings in ({}, {"MLEAK_ALLOC_PLAIN": 1}, {"MLEAK_ALLOC_POISON": 1}):
        assert run("torch", "mleak", job, **settings) == stock


def test_holes_are_reused_after_running_out_of_memory(run):
    assert run("torch", "mleak", "full", MLEAK_ALLOC_LIMIT="2G").startswith("CUDA out of memory. mleak:")


def test_copying_between_gpus(mleak, python_with, run):
    asked = mleak.untraced(python_with("torch"), "-c", "import torch; print(torch.cuda.device_count())")
    if int(asked.stdout) < 2:
        pytest.skip("needs two GPUs")
    assert run("torch", "mleak", "peers") == ""


def test_cupy(run):
    assert "the limit is 1.00 GiB" in run("cupy")
