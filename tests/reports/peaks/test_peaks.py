"""What the report says of a peak: when it was, and which lines made it."""

import functools
import json
import re
import signal
import sys

import pytest
from harness import MIB, PROGRAMS, ROOT, marked_lines
from reports_support import check_schema

PYTHON_JOB = """\
import sys

weights = b"w" * (60 << 20)


def train():
    for _ in range(200):
        sum(b"x" * 200_000)


def evaluate(size):
    logits = b"l" * size
    return len(logits)


train()
evaluate(int(sys.argv[1]) << 20)
train()
"""


@pytest.fixture(scope="session")
def recorded(recorder, build):
    @functools.cache
    def record(*words):
        mleak = recorder()
        mleak.command("run", "--", build("peaks/job.c", "-rdynamic"), *words, status=None)
        return mleak

    return record


def peaks_of(mleak, *arguments):
    return check_schema(mleak.report(*arguments))["peaks"]


def makers(peak):
    return [line["at"]["function"] for line in peak["lines"]]


def text_of(mleak, *arguments):
    return mleak.command("report", *arguments).stdout


@pytest.mark.parametrize(
    ("words", "function"),
    [
        ("heap", "evaluate"),
        ("mapping", "evaluate_in_mapping"),
        ("heap untouched", "evaluate"),
        ("heap untouched_before", "evaluate"),
    ],
)
def test_the_line_that_made_it_is_named_and_not_the_weights_or_untouched_pages(recorded, words, function):
    mleak = recorded(*words.split())
    (peak,) = peaks_of(mleak)
    assert (peak["resource"], peak["reason"], peak["phase"], peak["steps"]) == (
        "heap",
        "height",
        "training",
        20,
    )
    assert peak["seconds"] == pytest.approx(0.4)
    assert makers(peak) == [function]
    assert peak["lines"][0]["bytes"] == pytest.approx(120 * MIB, rel=0.05)
    assert peak["bytes"] - peak["usual"] == pytest.approx(120 * MIB, rel=0.1)
    assert "load_weights" in [holder["at"]["function"] for holder in peak["holders"]]
    lines = text_of(mleak).splitlines()
    assert len(lines) <= 5
    assert lines[1].startswith("mleak: Host memory peaked at ")
    assert "after 400 ms, during training at step 20. It had 12" in lines[1]
    assert (f" in {function}." in lines[1], "load_weights" in lines[1]) == (True, False)


def test_a_peak_whose_pages_malloc_keeps_is_still_told_and_a_later_line_did_not_make_it(recorded):
    (peak,) = peaks_of(recorded("pieces"))
    assert (peak["reason"], peak["steps"], makers(peak)) == ("height", 8, ["evaluate_in_pieces"])


@pytest.mark.parametrize("words", ["", "each_step", "untouched", "leak"])
def test_nothing_is_said_of_a_peak_that_is_usual_or_no_memory_or_the_top_of_a_leak(recorded, words):
    mleak = recorded(*words.split())
    (peak,) = peaks_of(mleak)
    assert "reason" not in peak
    assert "peaked" not in text_of(mleak)


def test_a_peak_that_no_hook_saw_blames_no_line(recorded):
    mleak = recorded("unseen")
    (peak,) = peaks_of(mleak)
    assert (peak["reason"], peak["lines"]) == ("height", [])
    assert peak["unexplained"] == pytest.approx(120 * MIB, rel=0.1)
    assert "No line accounts for 1" in text_of(mleak)


def test_a_leak_over_the_budget_is_not_told_twice(recorded):
    text = text_of(recorded("leak"), "--max-peak=100M")
    assert "It is the top of the growth that is reported here." in text
    assert text.count(" in leak\n") == 1


def test_a_peak_beside_a_leak_is_told(recorded):
    text = text_of(recorded("leak", "late_heap"))
    assert " in leak, which usually holds " in text
    assert "; it leaks\n" in text
    assert " in evaluate\n" in text


@pytest.mark.parametrize("form", ["text", "markdown", "junit", "html"])
def test_a_budget_that_is_passed_is_explained(recorded, form):
    text = recorded("heap").command("check", "--max-peak=100M", f"--format={form}", status=1).stdout
    assert "during training at step 20. These lines held more than they usually do:" in text
    assert re.search(r"   120 MiB from job.c:\d+ in evaluate", text)


def test_a_flat_job_over_the_budget_gets_its_holders(recorded):
    text = text_of(recorded(), "--max-peak=10M")
    assert "No line held much more than it usually does.\n   Held then, as at other times:\n" in text
    assert text.endswith(" in load_weights\n")
    assert peaks_of(recorded(), "--max-peak=10M")[0]["reason"] == "budget"


def test_workers_with_the_same_peak_share_a_line(recorded):
    mleak = recorded("workers", "heap")
    assert [makers(peak) for peak in peaks_of(mleak) if "reason" in peak] == [["evaluate"]] * 3
    (line,) = (line for line in text_of(mleak).splitlines() if "peaked" in line)
    assert "(and alike in 2 other processes)" in line


@pytest.mark.parametrize(("words", "function"), [("killed", "die_filling"), ("killed mapped", "map")])
def test_a_job_that_is_killed_while_it_fills_a_block(recorded, words, function):
    mleak = recorded(*words.split())
    (peak,) = peaks_of(mleak)
    assert (makers(peak), "at_least" in peak) == ([function], False)
    assert peak["bytes"] == pytest.approx(180 * MIB, rel=0.1)
    assert "That was as it was killed" in text_of(mleak)


def test_the_same_when_nobody_waited_for_it(mleak, build):
    mleak.trace(build("peaks/job.c", "-rdynamic"), "killed", status=-signal.SIGKILL)
    (peak,) = peaks_of(mleak)
    assert (makers(peak), peak["lines"][0]["bytes"], peak["at_least"]) == (["die_filling"], 1024 * MIB, True)


@pytest.mark.parametrize("evaluates", [False, True])
def test_on_a_gpu_neither_a_pools_segment_nor_each_steps_blocks_are_a_peak(
    gpu, build, link_driver, evaluates
):
    program = build("peaks/on_gpu.c", *link_driver)
    text = gpu.trace(program, "evaluate" if evaluates else "train", TEST_DRIVER_MEMORY=1 << 30).stderr
    (peak,) = (peak for peak in peaks_of(gpu) if peak["resource"] == "gpu")
    assert (peak["bytes"], peak["usual"]) == ((500 if evaluates else 200) * MIB, 200 * MIB)
    assert ("mleak: GPU memory peaked at 500 MiB, against a usual 200 MiB" in text) == evaluates
    assert ("reason" in peak) == evaluates
    assert ("evaluate" if evaluates else "train") in [
        frame.get("function") for frame in peak["lines"][0]["stack"]
    ]
    assert len(peak["lines"]) == 1
    assert "With what its pools had cached, it took up to 900 MiB." in text_of(gpu, "--max-gpu-peak=800M")


def test_a_capture_from_before_marks_gives_what_it_has(mleak):
    old = ROOT / "tests/captures/version-3"
    assert "peaked" not in text_of(mleak, old)
    assert "The capture does not say when." in text_of(mleak, old, "--measure=peak")
    peaks = peaks_of(mleak, old)
    assert any(peak["lines"] for peak in peaks)
    assert not any("seconds" in peak for peak in peaks)


def test_a_pack_has_the_same_peaks(recorded):
    mleak = recorded("heap")
    mleak.command("pack", "-o", "packed")
    assert peaks_of(mleak, "packed") == peaks_of(mleak)


def test_no_measure_or_resource_is_silently_ignored(recorded):
    mleak = recorded()
    assert "Host memory peaked at " in text_of(mleak, "--measure=peak")
    assert "Held, and not growing:\n   60.0 MiB from " in text_of(mleak, "--measure=held")
    assert not mleak.command("report", "--measure=peak", "--format=json", "--write=folded=stacks").stderr
    for option in ("--measure=peak", "--resource=gpu"):
        done = mleak.command("report", option, "--format=json")
        assert f"{option.split('=')[0]} has no effect here" in done.stderr
        assert json.loads(done.stdout)["verdict"] == "clean"


def test_diff_gives_the_line_by_which_peaks_differ_though_it_has_moved(mleak):
    for side, size, heading in (("a", 200, ""), ("b", 20, "# moves every line\n")):
        (mleak.folder / "job.py").write_text(heading + PYTHON_JOB)
        mleak.command("run", "--dir", f"run_{side}", "--", sys.executable, "job.py", size)
        mleak.command("pack", f"run_{side}", "-o", side)
    assert "It had 200 MiB from job.py:12 in evaluate." in text_of(mleak, "a")
    assert 'in evaluate\n       logits = b"l" * size\n' in text_of(mleak, "a", "--measure=peak")
    text = mleak.command("diff", "a", "b").stdout
    assert "Nothing grows" not in text
    assert "Their peaks of host memory differ:\n   A: Host memory peaked at 2" in text
    assert "   job.py:12 in evaluate held 200 MiB in A and 20.0 MiB in B\n" in text
    (pair,) = json.loads(mleak.command("diff", "a", "b", "--format=json").stdout)["peaks"]
    assert (pair["differs"], pair["a"]["reason"], "reason" in pair["b"]) == (True, "height", False)
    assert [(line["a"]["at"]["line"], line["b"]["at"]["line"]) for line in pair["lines"]] == [(12, 13)]
    assert "Their peaks of host memory are alike:" in mleak.command("diff", "a", "a").stdout


def test_diff_pairs_accumulations(mleak, stopping):
    # One small block that happens to be sampled makes an amount an estimate.
    text = mleak.command("diff", stopping(1), stopping(2)).stdout.replace(": about ", ": ")
    assert "   In A: 72.0 MiB, from job.py:9 in fill." in text
    assert "   and in B: 72.0 MiB, from job.py:9 in fill." in text
    assert "   Only in B: 60.0 MiB, from job.py:10 in fill." in text
    found = json.loads(mleak.command("diff", stopping(1), stopping(2), "--format=json").stdout)
    assert [list(pair) for pair in found["accumulations"]] == [["b"], ["a", "b"]]


@pytest.mark.frameworks
def test_pytorchs_evaluation(mleak, python_of):
    script = PROGRAMS / "peaks/evaluates.py"
    mleak.trace(python_of("torch"), script, OMP_NUM_THREADS=1)
    (peak,) = peaks_of(mleak)
    assert (peak["reason"], peak["steps"]) == ("height", 15)
    assert {line["at"]["line"] for line in peak["lines"]} == marked_lines(script)
