import os
import signal
import sys
import textwrap

import pytest
from harness import PROGRAMS, blames

JOB = PROGRAMS / "leaky_job.py"


def roles(report):
    return [process["role"] for process in report["processes"]]


def ranks(finding):
    return sorted(place["rank"] for place in finding["places"])


def test_one_leak_in_eight_workers_is_one_finding(mleak):
    text = mleak.trace(sys.executable, JOB, 8).stderr
    report = mleak.report()
    main, *workers = report["processes"]
    (finding,) = report["findings"]
    assert blames(finding, JOB)
    assert sorted(finding["pids"]) == sorted(worker["pid"] for worker in workers)
    assert finding["bytes"] == pytest.approx(8 * 400 * 20033, rel=0.15)
    assert roles(report) == ["main"] + ["worker"] * 8
    assert {(worker["parent"], worker["end"]) for worker in workers} == {(main["pid"], "exited")}
    assert text.count("mleak:") == 1
    assert "In 8 processes" in text
    assert "   8 alike  worker " in text


def test_helpers_are_listed_and_judged_only_on_request(mleak, build):
    helper = build("verdict/through_wrapper.c")
    text = mleak.trace(sys.executable, "-c", f"import subprocess; subprocess.run('{helper}')").stderr
    report = mleak.report()
    assert (report["verdict"], roles(report)) == ("clean", ["main", "helper"])
    assert report["processes"][1]["peak_resident"] > 0
    assert "Not judged: 1 helper" in text
    mleak.command("check", "--helpers", status=1)


def test_the_job_is_found_beneath_launchers(mleak, build):
    mleak.trace("timeout", 60, "sh", "-c", f"{build('verdict/through_wrapper.c')}; true")
    report = mleak.report()
    assert (report["verdict"], roles(report)) == ("leak", ["launcher", "launcher", "main"])


def test_a_running_job_can_be_read(mleak):
    job = mleak.start(sys.executable, JOB, "wait")
    assert job.stdout.readline() == "waiting\n"
    report = mleak.report()
    assert (report["verdict"], report["processes"][0]["end"]) == ("leak", "running")
    job.kill()
    job.wait()
    assert mleak.report()["processes"][0]["end"] == "killed"


def test_ctrl_c_still_gives_a_report(mleak):
    job = mleak.start(sys.executable, JOB, "wait")
    job.stdout.readline()
    job.send_signal(signal.SIGINT)
    job.stdin.close()  # Python sleeps through a signal that comes just before its read
    assert "mleak: 1 leak" in job.stderr.read()
    assert job.wait() == -signal.SIGINT


def test_run_passes_on_a_signal_and_reports(mleak):
    supervisor = mleak.start(mleak.program, "run", "--", sys.executable, JOB, "wait", traced=False)
    supervisor.stdout.readline()
    supervisor.terminate()
    assert "killed by SIGTERM" in supervisor.stderr.read()
    assert supervisor.wait() == -signal.SIGTERM


def test_a_sigkill_is_named_but_not_called_out_of_memory(mleak):
    done = mleak.command(
        "run", "--", sys.executable, PROGRAMS / "verdict/killed_midway.py", status=-signal.SIGKILL
    )
    assert "1 leak" in done.stderr
    assert "(killed by SIGKILL after" in done.stderr
    assert "out of memory" not in done.stderr


@pytest.mark.parametrize(("kills", "expected"), [(3, False), (4, True)])
def test_out_of_memory_is_said_on_the_cgroups_evidence(mleak, with_private_mounts, kills, expected):
    script = f"""
        mount -t tmpfs none /sys/fs/cgroup && echo 'oom_kill 3' > /sys/fs/cgroup/memory.events &&
        {mleak.program} run -- sh -c 'echo oom_kill {kills} > /sys/fs/cgroup/memory.events; kill -9 $$'
    """
    done = mleak.untraced(*with_private_mounts, "sh", "-c", script, status=None)
    assert ("killed by SIGKILL (out of memory)" in done.stderr) == expected
    assert mleak.report()["processes"][0]["out_of_memory"] == expected


def test_a_build_names_the_child_that_was_killed_and_the_largest(mleak):
    makefile = f"""
        all: victim large {" ".join(f"small{i}" for i in range(20))}
        victim:
        \t@sh -c 'kill -9 $$$$' victim
        large:
        \t@dd if=/dev/zero of=/dev/null bs=80M count=1 status=none
        small%:
        \t@cat /dev/null
    """
    (mleak.folder / "Makefile").write_text(textwrap.dedent(makefile))
    lines = mleak.command("run", "--", "make", "-k", "-j8", status=2).stderr.splitlines()
    assert any("victim: killed by SIGKILL" in line for line in lines)
    assert any("dd if=/dev/zero" in line and " 8" in line.split("MiB")[0][-6:] for line in lines)
    assert len(lines) < 16


def run_ranks(mleak, numbers, *arguments, together=True, **variables):
    jobs = []
    for rank in numbers:
        jobs.append(mleak.start(sys.executable, JOB, *arguments, SLURM_PROCID=rank, **variables))
        if not together:
            jobs[-1].wait()
    assert [job.wait() for job in jobs] == [0] * len(numbers)


@pytest.mark.parametrize("together", [True, False], ids=["overlapping", "staggered"])
@pytest.mark.parametrize("job", [{"MLEAK_RUN": "nightly"}, {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0}], ids=str)
def test_ranks_join_one_run_and_an_old_run_of_that_name_stays_out(mleak, job, together):
    run_ranks(mleak, [0, 1, 2], together=together, **job)
    (finding,) = mleak.report()["findings"]
    assert ranks(finding) == [0, 1, 2]
    run_ranks(mleak, [0, 1], "fixed", together=together, **job)
    report = mleak.report()
    assert (report["verdict"], roles(report)) == ("clean", ["rank", "rank"])


def test_jobs_without_a_name_stay_apart(mleak):
    run_ranks(mleak, [0, 1])
    assert len(mleak.report()["processes"]) == 1


def test_ranks_on_two_hosts_are_labelled(mleak, with_private_mounts):
    for rank, host in enumerate(["node-a", "node-b"]):
        script = f"hostname {host} && LD_PRELOAD={mleak.shim} exec {sys.executable} {JOB}"
        isolated = [*with_private_mounts, "--uts", "--pid", "--fork", "--mount-proc"]
        mleak.untraced(*isolated, "sh", "-c", script, RANK=rank, MLEAK_RUN="job")
    text = mleak.command("report").stdout
    assert "1 leak" in text
    assert "1 (rank 0 on node-a)" in text
    assert "1 (rank 1 on node-b)" in text


@pytest.mark.parametrize("traced", ["launcher", "ranks"])
def test_mpirun(mleak, traced):
    mpirun = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "oob_tcp_if_include",
        "lo",
        "-n",
        3,
    ]
    if traced == "launcher":
        mleak.command("run", "--", *mpirun, sys.executable, JOB)
    else:
        mleak.untraced(*mpirun, "-x", f"LD_PRELOAD={mleak.shim}", sys.executable, JOB)
    (finding,) = mleak.report()["findings"]
    assert ranks(finding) == [0, 1, 2]
    assert blames(finding, JOB)


@pytest.mark.frameworks
def test_torchrun(mleak, python_of):
    options = [
        "--nproc-per-node",
        2,
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    done = mleak.trace(python_of("torch"), "-m", "torch.distributed.run", *options, JOB)
    report = mleak.report()
    (finding,) = report["findings"]
    assert ranks(finding) == [0, 1]
    assert roles(report).count("rank") == 2
    assert f"(rank 1 on {os.uname().nodename}" in done.stderr


@pytest.mark.parametrize(
    "child", ["os.fork() or os._exit(0)", "os.posix_spawn('/bin/true', ['true'], os.environ)"]
)
def test_a_thousand_children(mleak, child):
    mleak.trace(sys.executable, "-c", f"import os\nfor _ in range(1000):\n {child}; os.wait()")
    report = mleak.report()
    assert report["verdict"] == "clean"
    assert [process["end"] for process in report["processes"]] == ["exited"] * 1001
    assert sum(max(file.stat().st_size, file.stat().st_blocks * 512) for file in mleak.captures()) < 100e6
