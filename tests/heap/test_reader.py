"""The whole reader of snapshots, on heaps that are damaged or too large. For more, set MLEAK_FUZZ_RUNS."""

import json
import os
import shutil
import sys

import pytest
from harness import MIB, ROOT

PROGRAMS = ROOT / "tests/heap/programs"
ROUNDS = int(os.environ.get("MLEAK_FUZZ_RUNS", 30))
KEEPERS = {
    "leaks.py": {"trainer.other.history", "trainer.other.seen", "by_step", "newest", "hook.state.value"},
    "leaks.cpp": {"queued", "by_step", "newest"},
}
# Whether its loading still shows as growth depends on the machine's speed.
LOADED = {"trainer.other.vocabulary"}


def keepers(snapshot):
    """Without those that have only some small blocks of their own."""
    large = (each for each in snapshot["keepers"] if sum(held["amount"] for held in each["holds"]) > 100000)
    paths = (keeper["path"][: keeper["named"]] for keeper in large)
    return {".".join(str(step.get("name")) for step in path) for path in paths} - LOADED


def reasons(snapshot):
    return {unkept["reason"] for unkept in snapshot["unkept"]}


@pytest.fixture
def read(mleak, request, build):
    """Saves an image of a job, and returns the sanitized reader's answers: None for a refusal."""
    folder = request.config.option.build.resolve()
    if "HEAP_HAS_SANITIZERS:INTERNAL=1" not in (folder / "CMakeCache.txt").read_text():
        pytest.skip("this build's compiler has no runtime for ASan and UBSan")

    def read_job(job, *arguments):
        for part in ("bin", "lib"):
            (mleak.folder / part).mkdir()
        shutil.copy(folder / "tests/heap/fuzz/save_image", mleak.folder / "bin/mleak")
        shim = shutil.copy(mleak.shim, mleak.folder / "lib")
        command = [sys.executable, "-BS", PROGRAMS / job] if job.endswith(".py") else [build(PROGRAMS / job)]
        mleak.trace(*command, LD_PRELOAD=shim)
        # GLib's own allocator would hide its blocks from ASan.
        done = mleak.untraced(folder / "tests/heap/fuzz/read_image", ".", *arguments, G_SLICE="always-malloc")
        return [answer and answer["snapshots"][0] for answer in map(json.loads, done.stdout.splitlines())]

    return read_job


@pytest.mark.parametrize("job", KEEPERS)
def test_a_damaged_heap_is_refused_or_read(read, job):
    whole, *damaged = read(job, "damaged", 1, ROUNDS)
    assert keepers(whole) == KEEPERS[job]
    if job.endswith(".py"):
        assert reasons(whole) == {"gc_cycle", "refcount"}
    assert len(damaged) == ROUNDS
    # Or the damage was too much, or too little, to test anything.
    assert any(answer and keepers(answer) for answer in damaged)
    assert any(not answer or answer["keepers"] != whole["keepers"] for answer in damaged)


def test_a_reader_that_runs_out_of_time_says_so_or_names_true_keepers(read):
    whole, *hurried = read("leaks.py", "hurried")
    for answer in hurried:
        assert keepers(answer) <= keepers(whole)
        assert reasons(answer) <= {"too_large", *reasons(whole)}
        assert keepers(answer) == keepers(whole) or "too_large" in reasons(answer)
    assert reasons(hurried[0]) == {"too_large"}
    assert any(keepers(answer) and "too_large" in reasons(answer) for answer in hurried)


def snapshot_of(mleak, *arguments):
    mleak.trace(sys.executable, "-BS", PROGRAMS / "overgrown.py", *arguments)
    (path,) = mleak.directory.rglob("*.keepers")
    (snapshot,) = json.loads(path.read_text())["snapshots"]
    return snapshot


@pytest.mark.parametrize("shape", ["chain", "nested"])
def test_the_reader_keeps_to_its_memory(mleak, shape):
    snapshot = snapshot_of(mleak, shape, 4)
    assert snapshot["reader_peak_bytes"] < 256 * MIB
    assert keepers(snapshot) | reasons(snapshot) in [{"kept"}, {"too_large"}, {"kept", "too_large"}]


@pytest.mark.parametrize(("shape", "reason"), [("passed_over", "too_large"), ("one_count", "weak_evidence")])
def test_a_reference_that_was_not_seen_is_no_count_that_is_too_high(mleak, shape, reason):
    assert reasons(snapshot_of(mleak, shape)) == {reason}
