"""mleak doctor, on libraries and frameworks that are made here."""

import shutil
import sys

import pytest


def library(mleak, path, source="", *flags):
    path = mleak.folder / path
    path.parent.mkdir(parents=True, exist_ok=True)
    (mleak.folder / "source.c").write_text(source)
    mleak.untraced(
        "cc", "-shared", "-fPIC", f"-Wl,-soname,{path.name},--no-as-needed", "source.c", *flags, "-o", path
    )
    return path


def problems(done):
    return done.stdout.partition("\nProblems\n")[2]


@pytest.fixture
def old_client(mleak):
    return library(mleak, "client.so", "", library(mleak, "toolkit/lib64/libcudart.so.7.5"))


def test_a_missing_library(mleak, old_client):
    text = problems(mleak.command("doctor", old_client, status=1))
    assert "libcudart.so.7.5: cannot open shared object file" in text
    assert "Install the version that has libcudart.so.7.5" in text
    folder = mleak.folder / "toolkit/lib64"
    text = problems(mleak.command("doctor", old_client, CUDA_HOME=folder.parent, status=1))
    assert f"It is in {folder}. Add that folder to LD_LIBRARY_PATH" in text
    assert f"{folder}/libcudart.so.7.5" in mleak.command("doctor", old_client, LD_LIBRARY_PATH=folder).stdout


def test_a_runpath_is_honoured(mleak):
    runtime = library(mleak, "beside/libcudart.so.7.5")
    mleak.command("doctor", library(mleak, "client.so", "", runtime, "-Wl,-rpath,$ORIGIN/beside"))


def test_a_missing_cupti(mleak):
    runtime = library(mleak, "toolkit/lib64/libcudart.so.7.5")
    cupti = library(mleak, "toolkit/extras/CUPTI/lib64/libcupti.so.7.5")
    client = library(mleak, "client.so", 'const char *name = "libcupti.so.7.5";', runtime)
    text = problems(mleak.command("doctor", client, LD_LIBRARY_PATH=runtime.parent, status=1))
    assert "CUPTI is not found" in text
    assert f"It is in {cupti.parent}" in text
    mleak.command("doctor", client, LD_LIBRARY_PATH=f"{runtime.parent}:{cupti.parent}")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"CUDA_VISIBLE_DEVICES": "0,2"}, "names GPU 2, which this machine lacks"),
        ({"CUDA_VISIBLE_DEVICES": "7"}, "names GPU 7, which this machine lacks"),
        ({"CUDA_VISIBLE_DEVICES": "1,1"}, "names GPU 1 twice"),
        ({"CUDA_VISIBLE_DEVICES": "1", "LOCAL_RANK": 1}, "LOCAL_RANK=1 asks for GPU 1"),
        ({"LOCAL_WORLD_SIZE": 8}, "LOCAL_WORLD_SIZE=8 asks for GPU 7"),
    ],
)
def test_an_invalid_device_ordinal(gpu, variables, cause):
    text = problems(gpu.command("doctor", status=1, **variables))
    assert cause in text
    assert "invalid device ordinal" in text
    assert "Remedy: " in text


@pytest.mark.parametrize("selection", ["1,0", "", "-1"])
def test_a_valid_selection(gpu, selection):
    assert 'ordinal"' not in gpu.command("doctor", CUDA_VISIBLE_DEVICES=selection, status=None).stdout


def test_a_gpu_newer_than_the_toolkit(gpu, old_client, driver_folder):
    path = f"{driver_folder}:{gpu.folder}/toolkit/lib64"
    done = gpu.command("doctor", old_client, LD_LIBRARY_PATH=path, status=1)
    assert "Test GPU, compute capability 9.0, 80.0 GiB" in done.stdout
    assert "is newer than the toolkit that client.so was built for" in problems(done)
    assert "Install a build for CUDA 11.8 or later" in problems(done)
    gpu.command("doctor", old_client, LD_LIBRARY_PATH=path, TEST_DRIVER_CAPABILITY=52)


def test_gpu_code_is_read_from_what_nvcc_wrote(gpu, toolkit):
    (gpu.folder / "kernel.cu").write_text("__global__ void kernel() {}")
    targets = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90"]
    gpu.untraced(
        toolkit / "bin/nvcc", "-shared", "-Xcompiler=-fPIC", *targets, "kernel.cu", "-o", "kernel.so"
    )
    assert " 8.0, PTX for 9.0\n" in gpu.command("doctor", "kernel.so", TEST_DRIVER_CAPABILITY=86).stdout
    gpu.command("doctor", "kernel.so", TEST_DRIVER_CAPABILITY=120)
    assert "no kernel image" in problems(
        gpu.command("doctor", "kernel.so", TEST_DRIVER_CAPABILITY=75, status=1)
    )


@pytest.mark.parametrize(
    ("result", "cause"), [(34, "stub"), (803, "does not match the kernel"), (999, "error 999")]
)
def test_a_driver_that_does_not_start(gpu, result, cause):
    assert cause in problems(gpu.command("doctor", TEST_DRIVER_INIT=result, status=1))


def test_a_driver_that_crashes(mleak):
    driver = library(mleak, "driver/libcuda.so.1", "int cuInit(void) { __builtin_trap(); }")
    assert "crashed or hung" in problems(mleak.command("doctor", LD_LIBRARY_PATH=driver.parent, status=1))


def test_frameworks_are_examined_without_importing_them(gpu):
    site = gpu.folder / "site"
    runtime = library(gpu, "site/nvidia/cuda_runtime/lib/libcudart.so.10.2")
    library(gpu, "site/torch/lib/libc10_cuda.so", "", runtime)
    (site / "torch-1.9.0.dist-info").mkdir()
    (site / "torch/version.py").write_text("cuda: Optional[str] = '10.2'\n")
    (site / "tensorflow/python/platform").mkdir(parents=True)
    (site / "tensorflow/python/platform/build_info.py").write_text(
        "build_info = OrderedDict([('cuda_compute_capabilities', ['sm_35', 'compute_70']), "
        "('cuda_version', '10.1'), ('cudnn_version', '7')])\n"
    )
    for package in ("torch", "tensorflow"):
        (site / package / "__init__.py").write_text("raise SystemExit(9)")
    done = gpu.command("doctor", sys.executable, PYTHONPATH=site, TEST_DRIVER_CAPABILITY=75, status=1)
    assert f"torch 1.9.0, built for CUDA 10.2, needs\n   libcudart.so.10.2      {runtime}\n" in done.stdout
    assert " 3.5, PTX for 7.0\n" in done.stdout
    assert "torch" not in problems(done)
    assert all(name in problems(done) for name in ("libcudart.so.10.1", "libcudnn.so.7", "libcupti.so.10.1"))

    done = gpu.command("doctor", sys.executable, PYTHONPATH=site, TEST_DRIVER_VERSION=9020, status=1)
    assert "driver version is insufficient" in problems(done)


def test_bad_input(mleak):
    (mleak.folder / "notes.txt").write_text("hello")
    shutil.copy("/bin/false", mleak.folder / "python")
    for operand, cause in [
        ("gone.so", "No such file"),
        ("notes.txt", "neither"),
        ("./python", "did not run as"),
    ]:
        assert cause in mleak.command("doctor", operand, status=2).stderr
