"""`mleak inspect` names what grows in a job that has no shim, and nothing that only turns over."""

import sys

import pytest
from harness import ALLOCATORS, marked_lines
from inspect_support import FOLDER, GROWS, QUICKLY, inspect, keepers_in, not_seen, start

BYTES_PER_SECOND = 5_000_000
# For each argument of grows.py: the keepers, their resource, and the cause.
KINDS = {
    "attribute": (["recorder.outputs"], "heap", None),
    "closure": (["batches"], "heap", None),
    "cached_method": (["Clip.length"], "heap", "cached_function"),
    "exception": (["failures"], "heap", "stored_exception"),
    "two_keepers": (["rows", "rows_by_step"], "heap", None),
    "dict_of_lists": (["by_label"], "heap", None),
    "buffer": (["transcript"], "heap", None),
    "chain": (["latest"], "heap", None),
    "handlers": (["log.handlers"], "fd", "logging_handlers"),
    "shared_memory": (["segments"], "mapping", None),
    "threads": (["waiters"], "thread", None),
}


def likely_lines(finding):
    return {line["line"] for line in finding["likely_lines"]}


@pytest.mark.parametrize("kind", KINDS)
def test_the_keeper_is_named_with_the_line_that_adds_to_it(mleak, kind):
    names, resource, cause = KINDS[kind]
    report = inspect(mleak, start(mleak, sys.executable, GROWS, kind).pid)
    assert keepers_in(report) == [names]
    (finding,) = report["findings"]
    assert (finding["resource"], finding.get("cause")) == (resource, cause)
    assert likely_lines(finding) == marked_lines(GROWS, kind)


def test_a_second_keeper_is_named_though_it_also_has_blocks_of_its_own(mleak):
    report = inspect(mleak, start(mleak, sys.executable, FOLDER / "large_keys.py").pid)
    assert keepers_in(report) == [["rows", "rows_by_text"]]


def test_the_rates_are_the_jobs(mleak):
    report = inspect(mleak, start(mleak, sys.executable, GROWS, "attribute").pid, "--interval", "1")
    growth = report["findings"][0]["growth"]
    assert growth["per_second"] / growth["items_per_second"] == pytest.approx(50_000, rel=0.05)
    assert BYTES_PER_SECOND / 3 < growth["per_second"] < BYTES_PER_SECOND * 3


def test_contents_that_only_turn_over_are_no_leak(mleak):
    report = inspect(mleak, start(mleak, sys.executable, GROWS).pid)
    assert (report["findings"], report["accumulations"]) == ([], [])


def test_a_keeper_with_a_bound_is_no_leak(mleak):
    report = inspect(mleak, start(mleak, sys.executable, GROWS, "bounded", "calm").pid)
    (accumulation,) = report["accumulations"]
    assert (report["verdict"], accumulation["reason"]) == ("clean", "bounded")
    assert accumulation["keepers"][0]["name"] == "filling"
    assert accumulation["full_bytes"] == pytest.approx(20_000 * 50_000, rel=0.05)


@pytest.mark.parametrize(
    ("kind", "resource", "reason"),
    [
        ("cycle", "heap", "gc_cycle"),
        ("lost", "heap", "unreferenced"),
        ("bare_descriptors", "fd", "unreferenced"),
    ],
)
def test_growth_that_nothing_keeps_is_a_leak_with_a_reason(mleak, kind, resource, reason):
    (finding,) = inspect(mleak, start(mleak, sys.executable, GROWS, kind, "calm").pid)["findings"]
    assert (finding["resource"], finding["keepers"], finding["no_keeper"]["reason"]) == (resource, [], reason)


def test_two_leaks_are_two_findings(mleak):
    report = inspect(mleak, start(mleak, sys.executable, GROWS, "closure", "cycle", "calm").pid)
    assert keepers_in(report) == [[], ["batches"]]


def test_resident_growth_outside_the_heap_is_not_called_clean(mleak):
    report = inspect(mleak, start(mleak, sys.executable, GROWS, "own_pool", "calm").pid)
    assert (report["verdict"], not_seen(report)) == ("inconclusive", ["unexplained"])


@pytest.mark.slow(but=["3.9", "3.15", "3.14t"])
def test_on_each_python(mleak, each_python):
    asked = "import sys; print(sys.version_info < (3, 9), 't' in sys.abiflags)"
    is_old, is_free_threaded = (
        word == "True" for word in mleak.untraced(each_python, "-c", asked).stdout.split()
    )
    report = inspect(mleak, start(mleak, each_python, GROWS, "attribute", "calm").pid)
    assert report["verdict"] != "clean"
    if is_old or is_free_threaded:
        assert ("unknown_python" if is_old else "python_allocator") in not_seen(report)
    else:
        assert (keepers_in(report), not_seen(report)) == ([["recorder.outputs"]], [])
    if not is_old:
        assert report["processes"][0]["threads"][0]["stack"][-2]["function"] == "train"


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_static_of_cxx_on_each_allocator(mleak, build, allocator):
    job = start(mleak, build(FOLDER / "grows.cpp"), "map", LD_PRELOAD=ALLOCATORS[allocator])
    report = inspect(mleak, job.pid)
    assert (keepers_in(report), not_seen(report)) == ([["shapes::compiled"]], [])


@pytest.mark.parametrize("allocator", [name for name in ALLOCATORS if name != "glibc"])
def test_python_on_each_other_allocator(mleak, allocator):
    job = start(mleak, sys.executable, GROWS, "attribute", "calm", LD_PRELOAD=ALLOCATORS[allocator])
    assert keepers_in(inspect(mleak, job.pid)) == [["recorder.outputs"]]


@pytest.mark.parametrize(
    ("kind", "keepers"), [("local", [["a thread's own variable"]]), ("lost", [[]]), ("nothing", [])]
)
def test_other_growth_in_cxx(mleak, build, kind, keepers):
    assert keepers_in(inspect(mleak, start(mleak, build(FOLDER / "grows.cpp"), kind).pid)) == keepers


def test_a_leak_in_workers_is_one_finding_that_lists_them(mleak):
    job = start(mleak, sys.executable, GROWS, "attribute", "workers", "calm")
    assert [job.stdout.readline() for _ in range(2)] == ["ready\n"] * 2
    report = inspect(mleak, job.pid)
    parent, *workers = (process["pid"] for process in report["processes"])
    assert (parent, keepers_in(report)) == (job.pid, [["recorder.outputs"]])
    assert len(workers) == 2 and sorted(report["findings"][0]["pids"]) == sorted(workers)

    report = inspect(mleak, job.pid, "--no-children")
    assert (report["verdict"], not_seen(report)) == ("inconclusive", ["other_children"])
    assert [process["pid"] for process in report["not_inspected"]] == workers


def test_workers_that_know_one_keeper_by_different_names_are_one_finding(mleak):
    job = start(mleak, sys.executable, FOLDER / "two_names.py")
    assert job.stdout.readline() == "ready\n"
    report = inspect(mleak, job.pid)
    assert keepers_in(report) == [["dataset.seen"]]
    assert len(report["findings"][0]["pids"]) == 2


def test_the_text_has_the_keeper_the_line_the_threads_and_the_pause(mleak):
    job = start(mleak, sys.executable, GROWS, "attribute", "calm")
    lines = mleak.command("inspect", job.pid, *QUICKLY, status=1).stdout.splitlines()
    (line,) = marked_lines(GROWS, "attribute")
    assert lines[0].startswith("mleak: 1 leak in `python") and f"(process {job.pid}, " in lines[0]
    assert lines[2].startswith("1. Host memory grows ")
    assert lines[3].startswith("   Kept by `recorder.outputs` in train(), a list of ")
    assert lines[5:7] == [
        f"   Probably added to at grows.py:{line}",
        "       self.outputs.append(sample())  # attribute",
    ]
    assert lines[9].startswith("   MainThread: ")
    assert lines[-1].startswith("mleak: paused it ")


@pytest.mark.frameworks
@pytest.mark.parametrize(
    ("kind", "name", "cause"), [("graph", "epoch_loss", "autograd_graph"), ("workers", "dataset.seen", None)]
)
@pytest.mark.slow(but=["graph-epoch_loss-autograd_graph"])
def test_pytorch(mleak, python_of, kind, name, cause):
    command = python_of("torch"), FOLDER / "trains.py", kind
    job = start(mleak, *command)
    report = inspect(mleak, job.pid)
    # A worker may be caught within the data set's own method.
    assert keepers_in(report) in ([[name]], [[name.replace("dataset", "self")]])
    (finding,) = report["findings"]
    assert (finding.get("cause"), likely_lines(finding)) == (cause, marked_lines(command[1], kind))
    assert (finding["pids"] == [job.pid]) == (kind == "graph")
    mleak.close()
    assert inspect(mleak, start(mleak, *command, "fixed").pid)["findings"] == []


@pytest.mark.large
def test_pytorchs_tensors_on_the_test_driver(gpu, python_of, stand_ins):
    command = python_of("gpu"), FOLDER / "trains.py", "gpu"
    report = inspect(gpu, start(gpu, *command, LD_PRELOAD=stand_ins).pid)
    (finding,) = report["findings"]
    assert (finding["resource"], keepers_in(report)) == ("gpu", [["predictions"]])
    assert finding["bytes"] == finding["count"] * 100_000
    gpu.close()
    report = inspect(gpu, start(gpu, *command, "fixed", LD_PRELOAD=stand_ins).pid)
    assert (report["verdict"], not_seen(report)) == ("inconclusive", ["gpu"])
