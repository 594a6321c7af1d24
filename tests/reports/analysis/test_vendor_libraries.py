"""What NVIDIA's libraries lose or load is their own. What they hold for their caller is not."""

import sys

import pytest
from harness import MIB, PROGRAMS, blames, functions

SOURCES = PROGRAMS / "cuda/vendor"
# Without tail calls, as each of the real functions notes its result.
KEEP_FRAMES = "-fno-optimize-sibling-calls"
LEAKS = {
    "memory": "gpu",
    "stream": "cuda_stream",
    "library": "cuda_module",
    "module": "cuda_module",
    "cublas": "gpu",
    "cudnn": "cuda_stream",
    "plan": "heap",
    "nvrtc": "heap",
    "callback": "heap",
}


@pytest.fixture(scope="session")
def libraries(build, link_driver):
    """Stripped, as the real ones are."""

    def library(name, source, *more):
        flags = ("-shared", "-fPIC", "-s", "-Wl,-Bsymbolic", f"-Wl,-soname,{name}", KEEP_FRAMES)
        return build(SOURCES / source, *more, *flags, *link_driver, output=name)

    inner = build(SOURCES / "runtime.c", "-c", "-fPIC", "-fvisibility=hidden", KEEP_FRAMES, output="inner.o")
    return [
        library("libcudart.so.13", "runtime.c"),
        library("libcublas.so.13", "blas.c", inner),
        library("libcudnn_graph.so.9", "dnn.c", inner),
        library("libnvrtc.so.13", "compiler.c"),
    ]


@pytest.fixture
def cuda(gpu, libraries, driver_folder):
    gpu.variables["LD_LIBRARY_PATH"] = f"{driver_folder}:{libraries[0].parent}"
    return gpu


@pytest.fixture(params=["shared", "static"])
def job(request, build, libraries, link_driver):
    runtime = libraries[0]
    if request.param == "static":
        runtime = build(SOURCES / "runtime.c", "-c", "-g0", KEEP_FRAMES, output="static.o")
    return build(SOURCES / "job.c", runtime, *libraries[1:], *link_driver, output=f"job_{request.param}")


def judge(cuda, *command, **variables):
    assert "test driver" not in cuda.trace(*command, **variables).stderr
    return cuda.report()


@pytest.mark.parametrize("what", ["launch", "gemm", "descriptor", *LEAKS])
def test_a_correct_program_is_clean(cuda, job, what):
    report = judge(cuda, job, what, "fixed")
    assert (report["verdict"], report["findings"]) == ("clean", [])


@pytest.mark.parametrize("how", ["kept", "lost"])
@pytest.mark.parametrize("what", LEAKS)
@pytest.mark.matrix
def test_a_leak_through_a_library_is_the_callers(cuda, job, what, how):
    first = judge(cuda, job, what, how)["findings"][0]
    assert first["kind"] == "leak"
    assert LEAKS[what] in [each["resource"] for each in (first, *first.get("also", []))]
    assert first["culprit"]["file"].endswith("vendor/job.c")


def test_small_handles_that_are_lost_are_a_leak(cuda, job):
    (finding,) = judge(cuda, job, "descriptor", "lost")["findings"]
    assert "cudnnBackendCreateDescriptor" in functions(finding)


def test_a_leak_is_counted_without_what_the_library_loaded_on_its_line(cuda, job):
    findings = judge(cuda, job, "cublas", "kept")["findings"]
    assert (findings[0]["resource"], findings[0]["bytes"]) == ("gpu", 800 * MIB)
    assert "cuda_module" not in [finding["resource"] for finding in findings]


def test_large_growth_inside_a_library_is_told(cuda, job):
    told = {each["resource"]: each for each in judge(cuda, job, "gemm", "fixed")["accumulations"]}
    assert {name: each["reason"] for name, each in told.items()} == {"gpu": "library", "heap": "library"}
    assert told["gpu"]["bytes"] == 50 * MIB
    assert told["heap"]["bytes"] == pytest.approx(100 * (288 << 10), rel=0.1)
    assert "One of NVIDIA's libraries keeps it for itself" in cuda.command("check").stdout
    cuda.command("check", "--strict", "--write", "baseline=known.json", status=1)
    cuda.command("check", "--strict", "--baseline", "known.json")


def test_a_driver_that_goes_on_losing_much_fails_the_gate(cuda, job):
    assert judge(cuda, job, "launch", "fixed", TEST_DRIVER_LAUNCH_LOSES=MIB // 10)["verdict"] == "clean"
    (finding,) = judge(cuda, job, "launch", "fixed", TEST_DRIVER_LAUNCH_LOSES=MIB)["findings"]
    assert (finding["kind"], finding["bytes"]) == ("leak", pytest.approx(100 * MIB, rel=0.01))


def test_the_drivers_losses_are_recorded(cuda, job):
    cuda.trace(job, "memory", "fixed")
    assert [site["bytes"] for site in cuda.report("--all")["unreleased"] if "cuInit" in functions(site)] == [
        2 * 408
    ]


def test_a_pack_is_judged_alike(cuda, job):
    cuda.trace(job, "launch", "fixed")
    cuda.command("pack", "-o", "run.mleak.zst")
    assert cuda.report("run.mleak.zst")["verdict"] == "clean"


def test_in_python(cuda):
    script = SOURCES / "job.py"
    report = judge(cuda, sys.executable, script, TEST_DRIVER_KERNEL_BYTES=4096)
    assert report["verdict"] == "clean"
    (modules,) = (each for each in report["accumulations"] if each["resource"] == "cuda_module")
    assert (modules["reason"], modules["count"]) == ("library", 600)
    assert blames(modules, script)
    (finding,) = judge(cuda, sys.executable, script, "leak", TEST_DRIVER_KERNEL_BYTES=4096)["findings"]
    assert finding["bytes"] == pytest.approx(600 * (64 << 10), rel=0.2)
    assert "also" not in finding


@pytest.mark.parametrize("library", ["-lcudart", "-lcudart_static"])
def test_starting_the_real_runtime_is_clean(gpu, build, toolkit, library):
    folder = f"{toolkit}/lib64"
    flags = (f"-L{folder}", f"-Wl,-rpath,{folder}", library, "-lrt")
    assert judge(gpu, build("cuda/real_runtime.c", *flags, output=library[2:]))["verdict"] == "clean"
