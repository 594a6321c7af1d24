"""What needs no real cluster: a scheduler is known by its variables, and an actor by its title."""

import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
from harness import PROGRAMS, TIMEOUT, blames

TRAIN, EVALUATE = PROGRAMS / "clusters/train.py", PROGRAMS / "clusters/evaluate.py"
SCHEDULERS = {
    "slurm": ("41", {"SLURM_JOB_ID": 41}, "SLURM_SUBMIT_DIR"),
    "slurm array": (
        "41_7",
        {"SLURM_JOB_ID": 48, "SLURM_ARRAY_JOB_ID": 41, "SLURM_ARRAY_TASK_ID": 7},
        "SLURM_SUBMIT_DIR",
    ),
    "pbs": ("41[7].server", {"PBS_JOBID": "41[7].server"}, "PBS_O_WORKDIR"),
    "lsf": ("41", {"LSB_JOBID": 41}, "LS_SUBCWD"),
    "grid engine": ("41", {"JOB_ID": 41}, "SGE_O_WORKDIR"),
}
POD = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "HOSTNAME": "train-0"}


def terminated(mleak, **variables):
    """The stderr of a job that leaks until SIGTERM ends it."""
    job = mleak.start(sys.executable, TRAIN, LEAKING=0, WAITING=1, **variables)
    assert job.stdout.readline() == "waiting\n"
    job.terminate()
    assert job.wait() == -signal.SIGTERM
    return job.stderr.read()


def follow(mleak, line):
    command = shlex.split(line.split("run: mleak ")[1])
    return mleak.command(*command, MLEAK_DIR=None).stdout


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_terminated_job_is_found_by_its_line_and_by_its_id(mleak, scheduler):
    job, variables, directory = SCHEDULERS[scheduler]
    scratch, project = mleak.folder / "scratch", mleak.folder / "my project"
    scratch.mkdir()
    project.mkdir()
    (line,) = terminated(
        mleak, MLEAK_DIR=None, TMPDIR=scratch, **variables, **{directory: project}
    ).splitlines()
    shutil.rmtree(scratch)
    assert "1 leak" in follow(mleak, line)
    mleak.folder = project
    (finding,) = mleak.report(job, MLEAK_DIR=None)["findings"]
    assert blames(finding, TRAIN)


def test_a_pod_is_warned_unless_it_has_a_directory(mleak):
    line = terminated(mleak, MLEAK_DIR=None, **POD)
    assert "may not outlast it; set MLEAK_DIR" in line
    assert "1 leak" in follow(mleak, line)
    assert "may not outlast" not in terminated(mleak, **POD)
    assert mleak.report("train-0")["findings"][0]["places"][0]["job"] == "train-0"


def test_a_submit_directory_that_is_not_there_costs_no_capture(mleak):
    line = terminated(mleak, MLEAK_DIR=None, SLURM_JOB_ID=41, SLURM_SUBMIT_DIR=mleak.folder / "absent")
    assert "may not outlast it" in line
    assert "1 leak" in follow(mleak, line)


@pytest.mark.parametrize(
    "variables",
    [{"JOB_ID": 41}, {"SLURM_JOB_ID": 41, "MLEAK_REPORT": 0}, {"SLURM_JOB_ID": 41, "SLURM_PROCID": 1}],
    ids=["no scheduler", "no report", "a later rank"],
)
def test_others_begin_in_silence(mleak, variables):
    assert "recording job" not in mleak.trace("true", **variables).stderr


def test_a_terminal_gets_no_line(mleak):
    controller, terminal = os.openpty()
    variables = mleak.variables | {"LD_PRELOAD": str(mleak.shim), "SLURM_JOB_ID": "41"}
    with open(controller, "rb", buffering=0) as screen, open(terminal, "wb") as stream:
        subprocess.run(["true"], env=variables, stderr=stream, timeout=TIMEOUT, check=True)
        assert b"no leak" in screen.readline()


def test_an_id_gives_all_of_that_job_and_no_other(mleak):
    mleak.trace("true", SLURM_JOB_ID=4)
    mleak.trace(sys.executable, TRAIN, LEAKING=0, SLURM_JOB_ID=4)
    mleak.trace(sys.executable, "-c", "", SLURM_JOB_ID=4)
    mleak.command("run", "--", sys.executable, EVALUATE, SLURM_JOB_ID=41)
    report = mleak.report(4)
    assert (report["verdict"], len(report["processes"])) == ("leak", 3)
    assert report["processes"][0]["seconds"] == max(process["seconds"] for process in report["processes"])
    mleak.command("check", 41)
    assert "no job with that id" in mleak.command("check", 5, status=2).stderr
    mleak.command("pack", 4, "-o", "job.mleak.zst")
    assert mleak.report("job.mleak.zst")["verdict"] == "leak"
    shutil.rmtree(sorted(mleak.directory.glob("run-*"))[1])
    assert "cannot read" in mleak.command("check", 4, status=2).stderr


def test_within_a_job_the_newest_run_needs_no_argument(mleak):
    job = {"MLEAK_DIR": None, "SLURM_JOB_ID": 41, "SLURM_SUBMIT_DIR": mleak.folder}
    mleak.trace(sys.executable, TRAIN, LEAKING=0, **job)
    mleak.command("check", status=1, **job)


def test_an_id_cannot_lead_out_of_the_directory(mleak):
    mleak.trace("true", SLURM_JOB_ID="1/../../out")
    assert [path.name for path in mleak.directory.glob("job-*")] == ["job-1-..-..-out"]


def test_a_batch_script_is_no_rank(mleak):
    mleak.trace(sys.executable, EVALUATE, SLURM_JOB_ID=41, SLURM_PROCID=0, ENVIRONMENT="BATCH")
    assert mleak.report()["processes"][0]["role"] == "main"


def test_missing_ranks_make_a_run_inconclusive(mleak):
    step = {"SLURM_JOB_ID": 41, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 3}
    for rank in range(2):
        assert "no leak" in mleak.trace(sys.executable, EVALUATE, SLURM_PROCID=rank, **step).stderr
    assert "1 of 3 ranks left no capture" in mleak.command("check", 41, status=3).stdout
    mleak.trace(sys.executable, EVALUATE, SLURM_PROCID=2, **step)
    mleak.command("check", 41)


def named(mleak, name, program):
    return shutil.copy(shutil.which(program), mleak.folder / name)


def test_an_srun_whose_ranks_were_not_seen_is_inconclusive(mleak):
    srun = named(mleak, "srun", "true")
    assert "no rank left a capture" in mleak.command("run", "--check", "--", srun, "job", status=3).stderr
    mleak.command("run", "--check", "--", srun, "--version")


def test_a_script_on_another_host_that_went_with_its_srun_is_not_running(mleak, with_private_mounts):
    srun = named(mleak, "srun", "sh")
    (mleak.folder / "job.sh").write_text(f"{srun} -c 'kill $PPID; exit 143'\ntrue\n")
    host = [*with_private_mounts, "--pid", "--fork", "--mount-proc"]
    mleak.untraced(*host, "sh", "-c", f"LD_PRELOAD={mleak.shim} sh job.sh | cat", SLURM_JOB_ID=41)
    assert [process["end"] for process in mleak.report(41)["processes"]] == ["killed", "exited"]


def test_a_submitted_job_does_not_join_the_run_of_sbatch(mleak):
    done = mleak.trace(named(mleak, "sbatch", "env"))
    assert "MLEAK_TREE=" in done.stdout.splitlines()
    assert "only submitted a job" in done.stderr


@pytest.mark.parametrize(
    ("titles", "actor"),
    [
        (["ray::IDLE", "ray::rollout", "ray::Learner.__init__", "ray::Learner.step"], "Learner"),
        (["ray::best:ReplayBufferOfEpisodes.__init__"], "ReplayBufferOfEpisodes"),
        (["ray::IDLE", "ray::rollout"], None),
    ],
    ids=["actor", "named actor", "task"],
)
def test_an_actor_is_named_by_its_title(mleak, build, titles, actor):
    text = mleak.trace("sh", "-c", f"{build('clusters/titled.c')} {' '.join(titles)} || exit 1").stderr
    (finding,) = mleak.report()["findings"]
    assert finding["places"][0].get("actor") == actor
    assert (f"(actor {actor} on " in text) == bool(actor)


def test_ever_new_titles_do_not_fill_the_capture(mleak, build):
    mleak.trace(build("clusters/titled.c"), *(f"step {number}" for number in range(1000)))
    (capture,) = mleak.captures()
    assert b"step 999" not in capture.read_bytes()


def test_a_jobs_id_is_no_difference_between_runs(mleak):
    for job in (41, 42):
        mleak.trace(sys.executable, EVALUATE, SLURM_JOB_ID=job)
    assert '"job"' not in mleak.command("diff", "--format", "json", 41, 42).stdout
