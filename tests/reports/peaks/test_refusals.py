"""Requests for host memory that were refused."""

import pytest
from harness import ALLOCATORS, MIB, functions
from reports_support import check_schema

GIB = 1 << 30
CALLS = ["malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "mmap", "mremap", "new"]


@pytest.fixture
def refused(mleak, build):
    def run(call, sequel, allocator="glibc"):
        preload = f"{mleak.shim} {ALLOCATORS[allocator]}"
        status = int(sequel != "succeed")
        mleak.trace(
            build("peaks/refused.cpp"), call, sequel, LD_PRELOAD=preload, MLEAK_REPORT=0, status=status
        )
        return mleak.command("report").stdout

    return run


@pytest.mark.parametrize(
    ("call", "allocator"), [*((call, "glibc") for call in CALLS), ("new", "jemalloc"), ("new", "tcmalloc")]
)
def test_the_size_the_line_and_the_holders_are_given_and_errno_is_kept(mleak, refused, call, allocator):
    text = refused(call, "fail", allocator)
    (refusal,) = check_schema(mleak.report())["failed_allocations"]
    assert (refusal["resource"], refusal["requested"], refusal["times"]) == ("heap", 16 * GIB, 1)
    assert (refusal["address_limit"], refusal["recovered"]) == (4 * GIB, False)
    assert "ask" in functions(refusal)
    assert (refusal["holders"][0]["bytes"], functions(refusal["holders"][0])) == (32 * MIB, ["load_table"])
    assert "Out of host memory: 16.0 GiB was refused after " in text
    assert "address space is limited to 4.0 GiB" in text


@pytest.mark.parametrize(
    ("call", "sequel"), [("malloc", "succeed"), ("malloc", "train"), ("malloc", "halve"), ("mmap", "halve")]
)
def test_one_that_the_program_got_over_is_only_listed(mleak, refused, call, sequel):
    assert "refused after" not in refused(call, sequel)
    (refusal,) = mleak.report()["failed_allocations"]
    assert (refusal["recovered"], refusal["times"]) == ((True, 3) if sequel == "halve" else (False, 1))
    assert "refused after" in mleak.command("report", "--all").stdout


def test_a_worker_that_hands_its_error_to_its_parent(refused):
    assert " held, in process " in refused("malloc", "in_worker")


def test_asking_for_huge_pages_is_a_probe(mleak, refused):
    refused("huge_pages", "fail")
    assert mleak.report()["failed_allocations"] == []
