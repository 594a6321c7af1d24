"""What only a real GPU can show."""

from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
pytestmark = pytest.mark.gpu


@pytest.fixture
def run(mleak, python_of):
    mleak.variables["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # for results that repeat
    return lambda script, *arguments, **more: (
        mleak.untraced(python_of("gpu"), PROGRAMS / script, *arguments, **more).stdout
    )


@pytest.mark.parametrize("job", ["train", "streams", "graph"])
def test_results_are_those_of_pytorchs_own_allocator(run, job):
    stock = run("gpu_torch.py", "stock", job)
    for settings in ({}, {"MLEAK_ALLOC_PLAIN": 1}, {"MLEAK_ALLOC_POISON": 1}):
        assert run("gpu_torch.py", "mleak", job, **settings) == stock


def test_holes_are_reused_after_running_out_of_memory(run):
    assert run("gpu_torch.py", "mleak", "full", MLEAK_ALLOC_LIMIT="2G").startswith(
        "CUDA out of memory. mleak:"
    )


def test_copying_between_gpus(run):
    if len(list(Path("/dev").glob("nvidia[0-9]*"))) < 2:
        pytest.skip("this machine has one GPU")
    assert run("gpu_torch.py", "mleak", "peers") == ""


def test_cupy(run):
    assert "the limit is 1.00 GiB" in run("gpu_cupy.py")
