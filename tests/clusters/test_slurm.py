"""Jobs on a real Slurm. Its four tasks are ranks 0 and 1 on node1, and 2 and 3 on node2."""

import re

import pytest
from harness import PROGRAMS, blames
from hosts import wait_until
from recipes import recipes

pytestmark = pytest.mark.clusters

SCRIPT, SUBMIT, GATED_SCRIPT = recipes("Slurm")


@pytest.fixture(autouse=True)
def scripts(tmp_path):
    (tmp_path / "job.sh").write_text(SCRIPT)
    (tmp_path / "gated.sh").write_text(GATED_SCRIPT)
    (tmp_path / "exports.sh").write_text(
        SCRIPT.replace("srun", "export LD_PRELOAD=$(mleak --lib)\nmkdir results\nsrun", 1)
    )


def place_of_the_leak(report):
    (finding,) = report["findings"]
    assert blames(finding, PROGRAMS / "clusters/train.py")
    (place,) = finding["places"]
    return place.get("rank"), place["host"]


def ranks(report):
    return sorted(process["rank"] for process in report["processes"] if process["role"] == "rank")


def exit_status(slurm, job):
    return int(re.search(r" ExitCode=(\d+)", slurm.login.run(f"scontrol show job {job}"))[1])


def start_waiting(slurm, command, **variables):
    job = slurm.submit(command, WAITING=1, **variables)
    wait_until(lambda: slurm.output_of(job).count("waiting") == 4, "the ranks to do their work")
    return job


def test_a_leak_in_one_rank_is_one_finding_and_the_twin_is_clean(slurm):
    job = slurm.submit(SUBMIT, LEAKING=3)
    output, report = slurm.wait_for(job), slurm.login.report(job)
    assert output.count("mleak: 1 leak") == 1
    assert "(rank 3 on node2)" in output
    assert place_of_the_leak(report) == (3, "node2")
    assert ranks(report) == [0, 0, 1, 1, 2, 2, 3, 3]
    twin = slurm.submit(SUBMIT)
    assert slurm.wait_for(twin).count("mleak: no leak") == 1
    slurm.login.run(f"mleak check {twin}")


@pytest.mark.parametrize(("leaking", "status"), [("2", 1), ("", 0)], ids=["leak", "twin"])
def test_the_gate_decides_the_jobs_status(slurm, leaking, status):
    job = slurm.submit("sbatch gated.sh", LEAKING=leaking)
    assert ("(rank 2 on node2)" in slurm.wait_for(job)) == bool(leaking)
    assert exit_status(slurm, job) == status


def test_the_id_covers_a_step_that_a_clean_one_followed(slurm):
    job = slurm.submit("sbatch exports.sh", LEAKING=0)
    assert "mleak: no leak in `srun python evaluate.py`" in slurm.wait_for(job)
    assert place_of_the_leak(slurm.login.report(job)) == (0, "node1")
    assert slurm.login.run(f"mleak check {job}", status=1).startswith("mleak: 1 leak in `srun python")


def test_ranks_that_each_run_mleak_make_one_run(slurm):
    slurm.login.run("srun --nodes=2 --ntasks=4 mleak run -- python train.py", LEAKING=2)
    report = slurm.login.report(1)
    assert (place_of_the_leak(report), ranks(report)) == ((2, "node2"), [0, 1, 2, 3])


def test_an_arrays_tasks_are_told_apart(slurm):
    command = "sbatch --array=0-2 --wrap 'LEAKING=$((SLURM_ARRAY_TASK_ID - 1)) python train.py'"
    job = slurm.submit(f"LD_PRELOAD=$(mleak --lib) {command}")
    slurm.wait_for(job)
    verdicts = [re.findall("mleak: (1|no) leak", slurm.output_of(f"{job}_{task}")) for task in range(3)]
    assert verdicts == [["no"], ["1"], ["no"]]
    assert f"(job {job}_1 on node" in slurm.login.run(f"mleak check {job}", status=1)
    slurm.login.run(f"mleak check {job}_2")


@pytest.mark.parametrize(
    ("ending", "words"),
    [("scancel {}", "CANCELLED"), ("scontrol update job {} EndTime=now+5", "DUE TO TIME LIMIT")],
    ids=["scancel", "time limit"],
)
def test_a_job_that_is_ended_leaves_the_way_to_its_report(slurm, ending, words):
    job = start_waiting(slurm, SUBMIT.replace("sbatch", "sbatch --time=10"), LEAKING=3)
    slurm.login.run(ending.format(job))
    output = slurm.wait_for(job)
    assert words in output
    for node in slurm.nodes:
        node.close()
    text = slurm.login.run("cd /; " + output.splitlines()[0].split("run: ")[1])
    assert "mleak: 1 leak" in text
    assert "(rank 3 on node2)" in text
    report = slurm.login.report(job)
    assert place_of_the_leak(report) == (3, "node2")
    script, *others = report["processes"]
    assert script["seconds"] >= max(process["seconds"] for process in others)


def test_a_cancelled_clean_job_is_clean(slurm):
    job = start_waiting(slurm, "sbatch gated.sh")
    slurm.login.run(f"scancel {job}")
    assert "mleak: no leak" in slurm.wait_for(job)


def test_ranks_out_of_sight_are_not_called_clean(slurm):
    job = slurm.submit("sbatch gated.sh", LEAKING=3, MLEAK_DIR="/tmp/captures")
    assert "2 of 4 ranks left no capture here" in slurm.wait_for(job)
    assert exit_status(slurm, job) == 3
    from_login = "mleak run --check -- srun --nodes=2 python train.py"
    assert "no rank left a capture here" in slurm.login.run(from_login, status=3, LEAKING=1)
    assert "(rank 1 on node2)" in slurm.login.run(from_login, status=1, LEAKING=1, MLEAK_DIR="captures")
