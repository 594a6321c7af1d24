"""The search for lost blocks holds up the program's exit, so it must be short and must give way."""

import platform
import re
import signal

import pytest
from harness import MIB, PROGRAMS, blames

FOR_EVER = 100000


def lost(report):
    return [finding for finding in report["findings"] if finding.get("lost_bytes")]


@pytest.fixture
def on_old_kernel(mleak, build):
    def run(*arguments, **options):
        command = [build("old_kernel.c"), mleak.program, "run", build("sparse_mapping.c"), *arguments]
        return mleak.untraced(*command, **options)

    return run


@pytest.mark.parametrize("loses", [False, True])
def test_a_sparse_mapping_is_searched_whole(mleak, build, loses):
    if tuple(map(int, platform.release().split(".")[:2])) < (6, 7):
        pytest.skip("Linux before 6.7 cannot pass over unused pages")
    mleak.trace(build("sparse_mapping.c"), *["lose"] * loses, MLEAK_SEARCH_SECONDS=FOR_EVER)
    report = mleak.report()
    assert (report["losses"], [finding["bytes"] for finding in report["findings"]]) == ([], [300] * loses)


def bytes_read(mleak, program, **variables):
    calls = mleak.strace("pread64", program, MLEAK_REPORT=0, MLEAK_SEARCH_SECONDS=FOR_EVER, **variables)
    return sum(map(int, re.findall(r"/mem>.* = (\d+)$", calls, re.MULTILINE)))


def test_the_heap_is_read_once(mleak, build):
    assert bytes_read(mleak, build("wide_heap.c")) == pytest.approx(32 * MIB, rel=0.2)


@pytest.mark.parametrize("variables", [{"ROOT_IN_HEAP": 1}, {}], ids=["heap", "mapping"])
def test_a_root_in_the_smaller_of_the_heap_and_the_rest_spares_the_larger(mleak, build, variables):
    assert 0 < bytes_read(mleak, build("lopsided_memory.c"), **variables) < 16 * MIB
    assert lost(mleak.report()) == []


def test_an_old_kernel_is_not_asked_about_a_sparse_mapping_without_need(mleak, on_old_kernel):
    on_old_kernel("plain", MLEAK_SEARCH_SECONDS=1)
    mleak.command("check")


@pytest.mark.parametrize("signals", [[], ["ticking"]], ids=str)
def test_a_search_that_runs_out_of_time_accuses_nothing_and_is_not_clean(mleak, on_old_kernel, signals):
    assert "raise MLEAK_SEARCH_SECONDS" in on_old_kernel(*signals, MLEAK_SEARCH_SECONDS=1).stderr
    assert mleak.report()["findings"] == []
    mleak.command("check", status=3)


@pytest.mark.parametrize(("how", "status"), [("killed", -signal.SIGUSR1), ("asked", 0)])
def test_the_search_gives_way_to_a_signal(mleak, on_old_kernel, how, status):
    done = on_old_kernel(how, MLEAK_SEARCH_SECONDS=FOR_EVER, status=status)
    assert "lost blocks were not sought" in done.stderr
    assert mleak.report()["findings"] == []


@pytest.mark.parametrize("loses", [False, True])
def test_a_forked_worker_reads_only_its_own_memory(mleak, build, loses):
    done = mleak.trace(build("forked_worker.c"), *["lose"] * loses, MLEAK_EXACT=1, MLEAK_KEEPERS=0)
    assert int(done.stdout) < 20 * MIB  # its parent has 200, and a snapshot would count too
    found = [
        (finding["count"], blames(finding, PROGRAMS / "forked_worker.c")) for finding in lost(mleak.report())
    ]
    assert found == [(20, True)] * loses


def test_pages_that_a_worker_shares_with_its_own_child_are_read(mleak, build):
    mleak.trace(build("forked_worker.c"), "forks", MLEAK_EXACT=1)
    assert lost(mleak.report()) == []
