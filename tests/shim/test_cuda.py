"""The CUDA driver, on the test driver. The programs are in programs/cuda."""

import subprocess
import sys
from collections import Counter

import pytest
from harness import MIB, PROGRAMS, ROOT, blames, functions

ROUTES = ["linked", "dlsym", "first", "second", "per_thread"]
KINDS = {
    "device": ("gpu", MIB),
    "managed": ("gpu", MIB),
    "pitch": ("gpu", MIB),
    "ordered": ("gpu", MIB),
    "virtual": ("gpu", 2 * MIB),
    "array": ("gpu", MIB),
    "ipc": ("gpu", MIB),
    "pinned": ("pinned", MIB),
    "registered": ("pinned", MIB),
    **{
        kind: (f"cuda_{kind}", 0)
        for kind in ("stream", "event", "module", "graph", "pool", "import", "context")
    },
}


@pytest.fixture
def leaky(build, link_driver):
    def build_for(route):
        if route == "linked":
            return build("cuda/leaky.c", "-DLINKED", *link_driver, output="leaky_linked")
        return build("cuda/leaky.c")

    return build_for


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.portable
def test_a_leak_by_each_route_and_its_twin(gpu, leaky, kind):
    resource, size = KINDS[kind]
    # Those routes would give a later form of cuCtxCreate than the program calls.
    for route in ROUTES[:3] if kind == "context" else ROUTES:
        assert "test driver" not in gpu.trace(leaky(route), route, kind).stderr
        (finding,) = gpu.report()["findings"]
        assert (finding["kind"], finding["resource"]) == ("leak", resource), route
        assert (finding["bytes"], finding["count"]) == (100 * size, 100), route
        assert finding["source"].startswith(f'KIND("{kind}"'), route
        assert finding["growth"]["per_step"] == (size or 1), route
        assert finding.get("device") == {"virtual": 1, "pinned": None, "registered": None}.get(kind, 0)

        assert gpu.trace(leaky(route), route, kind, "fixed").stderr.startswith("mleak: no leak in"), route


def test_the_text_names_the_device(gpu, leaky):
    text = gpu.trace(leaky("dlsym"), "dlsym", "device").stderr
    assert "GPU memory grows 1.0 MiB per step: 100 MiB in 100 blocks" in text
    assert "On GPU 0, which peaked at 1.1 GiB of 80.0 GiB" in text
    (device,) = gpu.report()["devices"]
    assert (device["allocations"], device["peak_live"], device["live"]) == (101, 1100 * MIB, 0)


def test_a_layer_between_the_shim_and_the_driver(gpu, build, leaky):
    layer = build("cuda/layer.c", "-shared", "-fPIC")
    gpu.trace(leaky("linked"), "linked", "device", LD_PRELOAD=f"{gpu.shim} {layer}")
    assert gpu.report()["findings"][0]["bytes"] == 100 * MIB
    gpu.trace(leaky("linked"), "linked", "device", "fixed", LD_PRELOAD=f"{gpu.shim} {layer}")
    gpu.command("check")


BOUND = {"gpu": 3 * MIB, "pinned": 2 * MIB, "cuda_stream": 1, "cuda_event": 1, "cuda_module": 1}
AFTER_A_CONTEXT = {
    **{("kept_by_another_context", resource): amount for resource, amount in BOUND.items()},
    ("kept_past_context", "gpu"): 3 * MIB,
    ("kept_past_context", "cuda_module"): 1,
    ("kept_past_context", "cuda_graph"): 1,
}
SCENARIOS = {
    "destroy": AFTER_A_CONTEXT,
    "reset": AFTER_A_CONTEXT,
    "release": AFTER_A_CONTEXT,
    "virtual": {
        ("kept_by_one_of_two_mappings", "gpu"): 2 * MIB,
        ("kept_by_a_retained_handle", "gpu"): 2 * MIB,
        ("kept_as_addresses", "gpu"): 0,
    },
    "others": {
        ("kept_by_a_second_opening", "gpu"): MIB,
        ("kept_past_its_pool", "gpu"): MIB,
        ("kept_as_mipmaps", "gpu"): (16 + 4 + 1) * 4,
    },
    "threads": {("kept_among_threads", "gpu"): 4000 * 256},
}


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.portable
def test_exactly_the_right_things_are_released(gpu, build, link_driver, scenario):
    gpu.trace(build("cuda/lifetimes.c", *link_driver), scenario)
    held = Counter()
    for site in gpu.report("--all")["unreleased"]:
        if site["resource"] not in ("heap", "cuda_context"):
            owner = next(
                (name for name in functions(site) if (name or "").startswith(("kept_", "gone_"))), None
            )
            held[owner, site["resource"]] += site["bytes"] or site["count"]
    assert dict(held) == SCENARIOS[scenario]


@pytest.mark.portable
def test_look_ups_without_a_driver_fail_as_they_would(mleak, build):
    mleak.trace(build("cuda/lookups.c"), "absent")


@pytest.mark.portable
def test_look_ups_choose_by_name_and_version(gpu, build):
    gpu.trace(build("cuda/lookups.c"), "present")
    report = gpu.report("--all")
    assert not report["losses"]
    assert [site["device"] for site in report["unreleased"] if site["resource"] == "cuda_context"] == [
        1,
        1,
        1,
    ]


def test_an_unknown_form_is_left_alone_and_spoils_the_verdict(gpu, build):
    gpu.trace(build("cuda/lookups.c"), "future")
    assert "a form that this mleak does not know" in gpu.command("check", status=3).stdout


def test_python_is_blamed_and_its_environment_recorded(gpu):
    script = PROGRAMS / "cuda/through_ctypes.py"
    gpu.trace(sys.executable, script, "leak", CUDA_DEVICE_ORDER="PCI_BUS_ID", CUDA_SECRET="hunter2")
    report = gpu.report()
    assert blames(report["findings"][0], script)
    assert report["findings"][0]["bytes"] == 100 * MIB
    environment = report["environment"]
    assert environment["variables"] == {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": "1"}
    assert environment["python"] == sys.version.split()[0]
    assert environment["glibc"] == gpu.untraced("getconf", "GNU_LIBC_VERSION").stdout.split()[1]
    assert (environment["allocator"], environment["cuda_driver"]) == ("glibc", "13.0")
    assert environment["gpu_0"] == "Test GPU, compute capability 9.0"
    (driver,) = (library for library in environment["libraries"] if library["name"] == "libcuda.so.1")
    described = gpu.untraced("readelf", "-n", "-p", ".comment", driver["path"]).stdout
    assert driver["version"] == "1"
    assert f"Build ID: {driver['build_id']}\n" in described
    assert driver["compiler"].split("; ")[0] in described
    assert b"hunter2" not in gpu.captures()[0].read_bytes()


def test_a_failed_call_is_shown_when_the_job_fails(gpu):
    text = gpu.trace(sys.executable, PROGRAMS / "cuda/through_ctypes.py", "fail", status=1).stderr
    assert "cuModuleLoadData failed with CUDA_ERROR_NO_BINARY_FOR_GPU" in text
    (failure,) = gpu.report()["failed_calls"]
    assert (failure["result"], failure["times"]) == (209, 1)
    assert "old code" in failure["source"]


def test_a_refusal_that_the_job_got_over_is_recorded_but_not_shown(gpu):
    text = gpu.trace(sys.executable, PROGRAMS / "cuda/through_ctypes.py", "retry").stderr
    assert len([line for line in text.splitlines() if "accumulated" not in line]) == 2
    (refusal,) = gpu.report()["failed_allocations"]
    assert (refusal["requested"], refusal["recovered"]) == (90 << 30, True)


def test_our_declarations_agree_with_the_toolkit(toolkit):
    includes = [f"-I{ROOT}", f"-isystem{toolkit}/include"]
    subprocess.run(["cc", "-fsyntax-only", *includes, ROOT / "tests/cuda/declarations.c"], check=True)


@pytest.mark.parametrize("library", ["-lcudart", "-lcudart_static"])
def test_the_real_runtime_receives_our_wrappers(gpu, build, toolkit, library):
    folder = f"{toolkit}/lib64"
    program = build(
        "cuda/real_runtime.c", f"-L{folder}", f"-Wl,-rpath,{folder}", library, "-lrt", output=library[2:]
    )
    names = [
        "cuMemAlloc",
        "cuMemFree",
        "cuMemAllocAsync",
        "cuMemHostAlloc",
        "cuStreamCreate",
        "cuDevicePrimaryCtxReset",
    ]
    done = gpu.trace(program, *names, "cuMemcpy", TEST_DRIVER_ANSWERS=1)
    assert done.stdout.split() == names
    assert float(gpu.report()["environment"]["cuda_api"]) >= 11
