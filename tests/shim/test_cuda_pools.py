"""Blocks inside pools: annotated ones, TensorFlow's BFC allocator and PyTorch's CUDA cache."""

import sys

import pytest
from harness import MIB, PROGRAMS, ROOT, blames, marked_lines

OWN_POOL = PROGRAMS / "cuda/own_pool.c"
BLOCK = MIB // 4


@pytest.fixture
def own_pool(build, link_driver):
    return build(OWN_POOL, *link_driver)


def pool_named(report, name):
    (pool,) = (pool for pool in report["pools"] if pool["name"] == name)
    return pool


@pytest.mark.parametrize("source", ["driver", "nested", "malloc", "mmap"])
def test_blocks_are_blamed_and_segments_are_not_added(gpu, own_pool, source):
    gpu.trace(own_pool, source, "leak")
    report = gpu.report("--all")
    (finding,) = report["findings"]
    assert finding["resource"] == ("heap" if source.startswith("m") else "gpu")
    assert (finding["bytes"], finding["count"], finding["pool"]) == (100 * BLOCK, 100, "own")
    assert blames(finding, OWN_POOL)
    assert sum(site["bytes"] for site in report["unreleased"]) < 101 * BLOCK
    pool = pool_named(report, "own")
    assert (pool["allocations"], pool["peak_live"]) == (200, 101 * BLOCK)
    assert pool["peak_reserved"] == pytest.approx(28 * MIB, rel=0.001)

    for scenario in ("fixed", "arena"):
        assert gpu.trace(own_pool, source, scenario).stderr.startswith("mleak: no leak in")


def test_annotations_do_nothing_without_the_shim(gpu, own_pool):
    assert gpu.untraced(own_pool, "driver", "leak").stderr == ""


def test_a_cache_that_swells_is_fragmentation(gpu, own_pool):
    gpu.trace(own_pool, "driver", "swelling")
    report = gpu.report()
    (finding,) = report["findings"]
    assert (report["verdict"], finding["kind"], finding["pool"]) == ("clean", "fragmentation", "own")


def test_a_refusal_shows_what_held_the_memory(gpu, own_pool):
    text = gpu.trace(own_pool, "driver", "leak", TEST_DRIVER_MEMORY=18 * MIB, status=3).stderr
    assert text.count("Out of memory") == 1
    assert (
        "the pool `own` on GPU 0: 256 KiB was refused, with 16.0 MiB live and 0 B cached but unusable" in text
    )
    assert "16.0 MiB in 64 blocks from own_pool.c" in text


@pytest.mark.frameworks
@pytest.mark.parametrize("version", ["tf2", "tf1"])
@pytest.mark.slow(but=["tf2"])
def test_tensorflows_bfc_allocator(mleak, python_of, version):
    script = PROGRAMS / "cuda/tensorflow_bfc.py"
    mleak.trace(python_of(version), script)
    report = mleak.report()
    finding, pool = report["findings"][0], pool_named(report, "tensorflow")
    assert blames(finding, script)
    assert finding["pool"] == "tensorflow"
    assert finding["bytes"] == pytest.approx(400 * BLOCK, rel=0.05)
    assert pool["allocations"] >= 800
    assert 400 * BLOCK < pool["peak_live"] < pool["peak_reserved"] < 3 * pool["peak_live"]
    assert mleak.trace(python_of(version), script, "fixed").stderr.count("mleak: no leak in") == 1


@pytest.fixture
def run_torch_cache(request, gpu, build, toolkit, driver_folder):
    home = request.config.option.environments / "libtorch"
    if not (home / "lib/libc10_cuda.so").exists():
        pytest.skip("there is no libtorch here; with micromamba on PATH, scripts/test --large installs it")
    flags = ["-shared", "-fPIC", f"-isystem{home}/include", f"-isystem{toolkit}/include", f"-L{home}/lib"]
    library = build(
        ROOT / "tests/cuda/torch_cache.cpp", *flags, f"-Wl,-rpath,{home}/lib", "-lc10_cuda", "-lc10"
    )
    path = f"{driver_folder}/runtime:{driver_folder}"
    script = PROGRAMS / "cuda/torch_cache.py"
    return lambda mode, **more: gpu.trace(sys.executable, script, library, mode, LD_LIBRARY_PATH=path, **more)


@pytest.mark.large
@pytest.mark.parametrize("expandable", [False, True])
def test_pytorchs_cuda_cache(gpu, run_torch_cache, expandable):
    settings = {"PYTORCH_CUDA_ALLOC_CONF": f"expandable_segments:{expandable}"}
    done = run_torch_cache("leak", **settings)
    report = gpu.report()
    (finding,), pool = report["findings"], pool_named(report, "pytorch")
    assert (finding["resource"], finding["bytes"], finding["count"]) == ("gpu", 200 * BLOCK, 200)
    assert blames(finding, PROGRAMS / "cuda/torch_cache.py")
    assert done.stdout.split() == [str(pool[name]) for name in ("allocations", "peak_live", "peak_reserved")]
    assert run_torch_cache("fixed", **settings).stderr.startswith("mleak: no leak in")


@pytest.mark.large
def test_pytorch_running_out_of_memory(gpu, run_torch_cache):
    assert run_torch_cache("full").stderr.count("Out of memory in the pool `pytorch` on GPU 0") == 1
    (refusal,) = (entry for entry in gpu.report()["failed_allocations"] if entry.get("pool"))
    assert (refusal["requested"], refusal["live"]) == (100 << 30, 40 * MIB + 200 * BLOCK)
    assert [holder["bytes"] for holder in refusal["holders"]] == [200 * BLOCK, 40 * MIB]
    assert {refusal["holders"][0]["stack"][0]["line"]} == marked_lines(PROGRAMS / "cuda/torch_cache.py")


@pytest.mark.large
def test_pytorchs_wheel_from_python(gpu, python_of, stand_ins):
    script, preload = PROGRAMS / "cuda/torch_tensors.py", f"{gpu.shim}:{stand_ins}"
    done = gpu.trace(python_of("gpu"), script, LD_PRELOAD=preload)
    report = gpu.report()
    (finding,), pool = report["findings"], pool_named(report, "pytorch")
    assert (finding["resource"], finding["bytes"]) == ("gpu", 300 * BLOCK)
    assert blames(finding, script)
    assert done.stdout.split() == [str(pool["peak_live"]), str(pool["peak_reserved"])]
    assert "mleak: no leak in" in gpu.trace(python_of("gpu"), script, "fixed", LD_PRELOAD=preload).stderr
