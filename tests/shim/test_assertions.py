"""Programs that use the tables hard, under the copy of the shim that asserts their invariants."""

import sys

import pytest
from harness import PROGRAMS

RUNS = {
    "threads and forks": ["survival/fork_threads.c"],
    "every allocation call": ["survival/alloc_api.cpp"],
    "resizes": ["verdict/doubling_buffer.c"],
    "mappings": ["survival/mmap_arena.c"],
    "a mapping that moves": ["verdict/remapped.c"],
    "descriptors": ["descriptors.c"],
    "a context's end": ["cuda/lifetimes.c", "destroy"],
    "nested pools": ["cuda/own_pool.c", "nested", "arena"],
    "Python's objects": ["leaky_job.py"],
}


@pytest.mark.parametrize("exact", [0, 1])
@pytest.mark.parametrize("run", RUNS)
def test_no_assertion_fails(request, gpu, build, link_driver, run, exact):
    shim = request.config.option.build.resolve() / "tests/shim/libmleak.so"
    assert b"live_is_sound(&tracker.live)" in shim.read_bytes()
    source, *arguments = RUNS[run]
    program = [sys.executable, PROGRAMS / source] if source.endswith(".py") else [build(source, *link_driver)]
    gpu.trace(*program, *arguments, LD_PRELOAD=shim, MLEAK_EXACT=exact, MLEAK_REPORT=0)
    assert gpu.report()["processes"][0]["status"] == 0
