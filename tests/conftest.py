import functools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, Mleak

pytest_plugins = ["clean_machines", "short_run"]

VERSIONS = [f"3.{minor}" for minor in range(6, 16)] + ["3.13t", "3.14t"]
OPT_IN = {
    "frameworks": "needs a real framework, such as PyTorch or TensorFlow",
    "clusters": "needs a real Slurm or Ray",
    "large": "needs PyTorch's CUDA libraries, which take gigabytes",
    "gpu": "needs real hardware",
    "debootstrap": "needs a minimal Debian, which takes minutes to make",
}
NOT_EMULATED = {
    "bare_fork": "qemu-user ignores MADV_WIPEONFORK",
    "no_space": "qemu-user's own files pass the size limit",
    **dict.fromkeys(
        ["lost_once", "lost_ring", "lost_in_thread", "freed_without_member", "never_joined", "past_libc"],
        "under qemu-user, /proc describes the emulator's memory",
    ),
}
# Importing PyTorch to ask would take seconds.
TORCHS_CUDA = """import importlib.util, runpy
(folder,) = importlib.util.find_spec("torch").submodule_search_locations
print(runpy.run_path(folder + "/version.py")["cuda"])"""


def pytest_addoption(parser):
    parser.addoption("--prefix", type=Path, default=ROOT / "build/install", help="where mleak is installed")
    parser.addoption("--environments", type=Path, default=ROOT / "build", help="what scripts/test has made")
    parser.addoption("--build", type=Path, default=ROOT / "build", help="where mleak was built")
    parser.addoption("--wheel", type=Path, help="the portable wheel that --prefix was unpacked from")
    parser.addoption("--compiler-prefix", default="", help="for another target; see scripts/portability")
    parser.addoption("--compiler-flags", default="", help="likewise")
    parser.addoption("--emulator", default="", help="likewise")
    for marker in OPT_IN:
        parser.addoption(f"--{marker}", action="store_true", help=f"also run the tests marked {marker}")


def pytest_configure(config):
    for marker, need in OPT_IN.items():
        config.addinivalue_line("markers", f"{marker}: {need}")
    config.addinivalue_line("markers", "portable: scripts/portability runs it on other targets")
    config.addinivalue_line("markers", "wheel: is about the portable wheel")
    # A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    for marker, need in OPT_IN.items():
        if item.get_closest_marker(marker) and not item.config.getoption(marker):
            pytest.skip(f"{need}; see scripts/test --{marker}")
    if item.get_closest_marker("wheel") and not item.config.option.wheel:
        pytest.skip("needs the portable wheel; see scripts/test --wheel")
    for name, reason in NOT_EMULATED.items():
        if item.config.option.emulator and name in item.name:
            pytest.skip(reason)
    if item.get_closest_marker("gpu") and not Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has no NVIDIA GPU")


@pytest.fixture(scope="session")
def prefix(request):
    return request.config.option.prefix.resolve()


@pytest.fixture(scope="session")
def package_folder(prefix):
    """For PYTHONPATH. A wheel has its prefix inside the package."""
    return prefix.parent.parent if prefix.name == "_prefix" else prefix / "lib/python"


@pytest.fixture
def mleak(request, prefix, tmp_path):
    option = request.config.option
    installation = Mleak(prefix, tmp_path)
    installation.emulator = option.emulator.split()
    installation.is_another_target = bool(option.emulator or option.compiler_flags)
    yield installation
    installation.close()


@pytest.fixture(scope="session")
def python_of(request):
    """Finds the interpreter of a framework's environment or of a version, or skips the test."""

    @functools.cache
    def find(name):
        if name == "python":
            return sys.executable
        if name == "gpu" and os.environ.get("MLEAK_TEST_GPU_PYTHON"):
            return os.environ["MLEAK_TEST_GPU_PYTHON"]
        for candidate in (request.config.option.environments / name / "bin/python", shutil.which(name)):
            if candidate and Path(candidate).exists():
                asked = [candidate, "-c", "import sys; print(sys.executable)"]
                if found := subprocess.run(asked, capture_output=True, text=True).stdout.strip():
                    return found
        pytest.skip(f"there is no {name} here; with micromamba on PATH, scripts/test installs it")

    return find


@pytest.fixture(params=VERSIONS)
def each_python(request, python_of):
    return python_of(f"python{request.param}")


@pytest.fixture(scope="session")
def build(request, tmp_path_factory):
    """Compiles a program from tests/programs, once."""
    folder = tmp_path_factory.mktemp("programs")

    @functools.cache
    def compile_program(source, *flags, output=None):
        source = PROGRAMS / source
        output = folder / (output or source.stem)
        output.parent.mkdir(exist_ok=True)
        compiler = ["g++", "-std=c++17"] if source.suffix == ".cpp" else ["gcc"]
        compiler[0] = request.config.option.compiler_prefix + compiler[0]
        compiler += request.config.option.compiler_flags.split()
        includes = [f"-I{path}" for path in (PROGRAMS, ROOT, request.config.option.prefix / "include")]
        options = ["-O1", "-g", "-Wall", "-Werror", "-pthread", "-D_GNU_SOURCE"]
        subprocess.run(
            [*compiler, *options, *includes, source, *flags, "-ldl", "-lrt", "-o", output], check=True
        )
        return output

    return compile_program


@pytest.fixture(scope="session")
def with_private_mounts():
    """A prefix for a command that may mount things where nothing else sees them."""
    prefix = ["unshare", "--mount", "--map-root-user"]
    if subprocess.run([*prefix, "mount", "-t", "tmpfs", "none", "/mnt"], capture_output=True).returncode:
        pytest.skip("this machine does not allow private mounts")
    return prefix


@pytest.fixture(scope="session")
def driver_folder(request):
    return request.config.option.build.resolve() / "tests/cuda"


@pytest.fixture(scope="session")
def link_driver(driver_folder):
    return f"-L{driver_folder}", "-lcuda"


@pytest.fixture
def gpu(mleak, driver_folder):
    """`mleak`, on a machine whose driver is the test driver."""
    mleak.variables["LD_LIBRARY_PATH"] = driver_folder
    return mleak


@pytest.fixture(scope="session")
def toolkit():
    home = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parent.parent
    if not (home / "include/cudaTypedefs.h").exists():
        pytest.skip("there is no CUDA toolkit here")
    return home


@pytest.fixture
def stand_ins(gpu, python_of, toolkit, build, link_driver):
    """What to preload in front of PyTorch's CUDA runtime, cuBLAS and cuDNN."""
    wheel = gpu.untraced(python_of("gpu"), "-c", TORCHS_CUDA).stdout
    if not wheel.startswith("13.") or "CUDA_VERSION 13" not in (toolkit / "include/cuda.h").read_text():
        pytest.skip("the stand-in runtime is for CUDA 13")
    if not (toolkit / "include/cudnn.h").exists() and not Path("/usr/include/cudnn.h").exists():
        pytest.skip("the stand-in runtime needs cuDNN's headers")
    sources = sorted((ROOT / "tests/cuda/stand_ins").glob("*.c"))
    flags = ("-shared", "-fPIC", f"-isystem{toolkit}/include", *link_driver)
    return str(build(ROOT / "tests/cuda/runtime.c", *sources, *flags, output="libstand_ins.so"))
