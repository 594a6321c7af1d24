"""A short seeded run of each fuzz target, under ASan and UBSan. For a longer one, set MLEAK_FUZZ_RUNS."""

import os

import pytest
from harness import ROOT
from keepers_support import WHOLE, keeper, snapshot, unkept, variable
from reports_support import SAMPLES, tool

RUN = SAMPLES / "pack-2.mleak.zst"
ROUNDS = int(os.environ.get("MLEAK_FUZZ_RUNS", 300))


@pytest.fixture
def fuzz(mleak, request):
    build = request.config.option.build.resolve()
    if "REPORTS_HAVE_SANITIZERS:INTERNAL=1" not in (build / "CMakeCache.txt").read_text():
        pytest.skip("this build's compiler has no runtime for ASan and UBSan")

    def feed(target, seed, run=RUN):
        (mleak.folder / "seed").write_bytes(seed)
        fuzzer = build / "tests/reports/fuzz/fuzz_reports"
        # GLib's own allocator would hide its blocks from ASan.
        done = mleak.untraced(
            fuzzer, 1, ROUNDS, "seed", FUZZ_TARGET=target, FUZZ_RUN=run, G_SLICE="always-malloc"
        )
        return int(done.stdout) / ROUNDS

    return feed


def is_partly_accepted(share):
    return 1 / 20 < share < 1


def without_libc(data):
    """Reading this machine's would take all the time."""
    return data.replace(b"/libc.so", b"/gone.so")


@pytest.mark.parametrize("sample", ["version-1", "version-2", "version-3", "phases-3", "explain-3"])
@pytest.mark.slow(but=["version-1", "explain-3"])
def test_a_damaged_capture_is_refused_or_reported(fuzz, sample):
    captures = (ROOT / "tests/captures" / sample).rglob("*.mleak")
    largest = max((path.read_bytes() for path in captures), key=len)
    assert is_partly_accepted(fuzz("capture", without_libc(largest)))


def test_a_damaged_capture_of_a_gpu_job_is_refused_or_reported(fuzz, gpu, build, link_driver):
    job = build("cuda/own_pool.c", *link_driver)
    gpu.trace(job, "nested", "leak", TEST_DRIVER_MEMORY=16 << 20, MLEAK_KEEPERS=0, status=3)
    (capture,) = gpu.captures()
    assert is_partly_accepted(fuzz("capture", without_libc(capture.read_bytes())))


def test_a_damaged_file_of_keepers_is_refused_or_reported(fuzz, captures):
    (capture,) = captures("small", "file")
    # Reading this machine's libraries would take all the time.
    capture.data = (
        without_libc(capture.data).replace(b"/libpython", b"/nopython_").replace(b"/bin/", b"/not/")
    )
    capture.set_flags(0)
    chain = [{"via": "key", "name": "a key"}, {"via": "pointer", "type": "AddBackward0", "repeats": 750}]
    capture.write(
        snapshot(
            keeper(beyond=chain, holds={"large": WHOLE, "file": 40}),
            keeper(variable("index"), line="again"),
            unkept=[unkept("gc_cycle", "Node", holds={"small": WHOLE // 2})],
        )
    )
    assert is_partly_accepted(fuzz("keepers", capture.keepers.read_bytes(), capture.path))


def test_a_damaged_pack_is_refused_or_reported(mleak, fuzz):
    mleak.untraced(tool("zstd"), "-d", RUN, "-o", "plain")
    before, magic, capture = without_libc((mleak.folder / "plain").read_bytes()).partition(b"MLEAKCAP")
    # The capture's checksum would stop nearly all damage.
    assert is_partly_accepted(fuzz("pack", before + magic + capture[:16] + bytes(8) + capture[24:]))


def test_damaged_suppressions_are_refused_or_applied(fuzz):
    seed = b"# why\r\nleak:^fill_*(int)$\nleak: job.c:13 # why\nleak:a::b\nkeeper:^a.*b$\n"
    assert is_partly_accepted(fuzz("suppressions", seed))


def test_a_damaged_baseline_is_refused_or_applied(mleak, fuzz):
    seed = mleak.command("report", RUN, "--format=baseline").stdout.encode()
    assert is_partly_accepted(fuzz("baseline", seed))
