"""PyTorch's CPU tensors and NumPy's arrays."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, blames

PROGRAMS = Path(__file__).parent / "programs"
CONVOLUTIONS = PROGRAMS / "train_convolutions.py"
CACHING = ("run", "--allocator", "caching", "--")
PRELOADED = ("libmleak_torch_cpu.so", "libmleak_torch_cuda.so")


def test_a_program_without_pytorch_runs_as_usual(mleak, prefix):
    done = mleak.command(*CACHING, "sh", "-c", 'echo "$LD_PRELOAD"')
    assert done.stdout == ":".join(f"{prefix}/lib/{name}" for name in ("libmleak.so", *PRELOADED)) + "\n"


@pytest.mark.parametrize("missing", ["libmleak_alloc.so", "libmleak_alloc.so.0", *PRELOADED])
def test_an_incomplete_installation(mleak, prefix, missing):
    shutil.copytree(prefix, mleak.folder / "copy", ignore=shutil.ignore_patterns(missing, "python"))
    done = mleak.untraced("copy/bin/mleak", *CACHING, "true", status=2)
    assert f"{missing}; the installation is incomplete" in done.stderr


@pytest.mark.frameworks
@pytest.mark.parametrize(
    "script", [ROOT / "tests/programs/train_transformer.py", CONVOLUTIONS], ids=lambda path: path.stem
)
@pytest.mark.slow(but=["train_transformer"])
def test_every_tensor_is_served_and_the_loss_is_the_same(mleak, python_of, script):
    stock = mleak.untraced(python_of("torch"), script, 12).stdout
    done = mleak.command(*CACHING, python_of("torch"), PROGRAMS / "check_tensors.py", script, 12)
    loss, _, served = done.stdout.splitlines()
    assert f"{loss}\n" == stock and int(served) > 100


@pytest.mark.frameworks
def test_a_tensor_leak_is_blamed_on_its_line(mleak, python_of):
    done = mleak.command(*CACHING, python_of("torch"), CONVOLUTIONS, 80, "leak")
    (finding,) = mleak.report()["findings"]
    assert blames(finding, CONVOLUTIONS) and "In the pool `mleak`" in done.stderr


@pytest.mark.frameworks
def test_poison_and_running_out_of_memory(mleak, python_of):
    script = PROGRAMS / "torch_cpu_settings.py"
    done = mleak.command(*CACHING, python_of("torch"), script, MLEAK_ALLOC_LIMIT="64M", MLEAK_ALLOC_POISON=1)
    assert done.stdout.startswith(
        "DefaultCPUAllocator: can't allocate memory. mleak: out of memory: 40.00 MiB"
    )
    assert "the limit is 64.00 MiB. Live: 40.00 MiB in 1 block" in done.stdout


@pytest.mark.frameworks
def test_numpy(mleak, python_of):
    done = mleak.untraced(python_of("torch"), PROGRAMS / "numpy_user.py")
    (complaint,) = (line for line in done.stderr.splitlines() if line.startswith("mleak"))
    assert done.stdout == "refused\n" and "6.00 GiB was asked for on the host" in complaint
