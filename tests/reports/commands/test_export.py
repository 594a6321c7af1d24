"""mleak export."""

import contextlib
import os
import re
import select
import shutil
import signal
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import MIB, PROGRAMS, ROOT, TIMEOUT, marked_lines
from keepers_support import KEEPING_JOB, Capture, keeper, snapshot
from prometheus_support import Exporter, lint, start_job
from reports_support import BLOCK, STEPS, compile_job, tool

SOURCE = PROGRAMS / "waiting_job.c"
MACHINE_AT, STARTED_AT, HOST_AT = 32, 48, 72
REQUEST = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"
# Three workers leak, and one of them is killed. Exiting soon enough would count as letting go.
FORKING_JOB = """\
import ctypes, os, signal, sys

step = ctypes.PyDLL(None).mleak_mark_step
done, tell = os.pipe()
for worker in range(3):
    if not os.fork():
        kept = []
        for _ in range(40):
            kept.append(bytes(256 << 10))
            step()
        os.write(tell, b".")
        os.kill(os.getpid(), signal.SIGKILL) if worker == 2 else signal.pause()
    os.read(done, 1)
os.wait()
print(flush=True)
sys.stdin.read()
"""
WAITING_POOL = """
#define main use_pool
#include "cuda/own_pool.c"
#undef main

int main(int count, char **arguments)
{
    use_pool(count, arguments);
    puts("waiting");
    fflush(stdout);
    return getchar() != EOF;
}
"""


@pytest.fixture
def start(mleak, build):
    mleak.directory.mkdir()
    return lambda *arguments, **variables: start_job(
        mleak, build(SOURCE), *arguments, MLEAK_EXACT=1, **variables
    )


def copy_of(job, number):
    """Another run, which lasts as long as the job does."""
    return shutil.copytree(job.folder, job.folder.with_name(f"run-{number}-copy"))


def move_to_host(folder, host, seconds_ago=0):
    (capture,) = folder.glob("*.mleak")
    data = bytearray(capture.read_bytes())
    struct.pack_into("<Q", data, MACHINE_AT, int.from_bytes(host, "little"))
    struct.pack_into("72s", data, HOST_AT, host)
    (started,) = struct.unpack_from("<Q", data, STARTED_AT)
    struct.pack_into("<Q", data, STARTED_AT, started - seconds_ago * 10**9)
    capture.write_bytes(data)


def backdate(folder):
    os.utime(folder, (1e9, 1e9))


def field_of(exporter, file, name):
    path = Path(f"/proc/{exporter.process.pid}/{file}")
    match = path.exists() and re.search(rf"^{name}:\s*(\d+)", path.read_text(), re.M)
    return int(match[1]) if match else pytest.skip(f"this kernel does not give {name}")


def test_it_serves_every_running_job(mleak, start, pytestconfig):
    leaky, twin = start(MLEAK_RUN="trial 7"), start("fixed")
    metrics = Exporter(mleak).scrape()
    assert metrics.verdicts() == {leaky.run: "leak", twin.run: "clean"}
    assert metrics.by("run", "findings", kind="leak") == {leaky.run: 1, twin.run: 0}
    assert metrics.value("run_info", run=leaky.run, name="trial 7", command="waiting_job") == 1
    line = f"waiting_job.c:{min(marked_lines(SOURCE))} in main"
    assert metrics.value("finding_bytes", run=leaky.run, line=line, resource="heap") == STEPS * BLOCK
    assert metrics.value("finding_growth_bytes_per_second", run=leaky.run, line=line) > 0
    assert metrics.by("run", "memory_bytes", cause="leaks") == {
        leaky.run: pytest.approx(STEPS * BLOCK, rel=0.2),
        twin.run: 0,
    }
    used, limit, rate, left = (
        metrics.value(f"memory_{name}", run=leaky.run, device="cpu")
        for name in ("used_bytes", "limit_bytes", "growth_bytes_per_second", "time_to_limit_seconds")
    )
    assert limit == mleak.report(leaky.folder)["processes"][0]["memory_limit"]
    assert left == pytest.approx((limit - used) / rate)
    lint(pytestconfig, metrics.text)


def test_jobs_appear_grow_and_end_while_it_serves(mleak, start):
    exporter = Exporter(mleak)
    assert exporter.scrape().verdicts() == {}
    job, killed = start(), start("fixed")
    before = exporter.scrape()
    print(file=job.stdin, flush=True)
    job.stdout.readline()
    after = exporter.scrape()
    assert after.series == before.series
    assert after.value("finding_bytes") == 2 * before.value("finding_bytes")
    killed.kill()
    killed.communicate()
    assert exporter.scrape().verdicts() == {job.run: "leak"}
    job.communicate()
    metrics = exporter.scrape()
    assert (metrics.verdicts(), metrics.value("folder_runs", state="ended")) == ({}, 2)
    assert exporter.stop() == ""


def test_workers_make_one_run_and_one_finding(mleak):
    (mleak.folder / "job.py").write_text(FORKING_JOB)
    job = start_job(mleak, sys.executable, "job.py")
    metrics = Exporter(mleak).scrape()
    assert (metrics.verdicts(), metrics.value("run_processes")) == ({job.run: "leak"}, 3)
    assert metrics.value("finding_bytes") == pytest.approx(3 * STEPS * BLOCK, rel=0.05)
    assert metrics.value("held_bytes", resource="heap") < 3 * STEPS * BLOCK


def test_a_gpu_runs_out_at_the_rate_of_its_pool(gpu, link_driver):
    flags = ("-D_GNU_SOURCE", f"-I{PROGRAMS}", f"-I{ROOT}", *link_driver)
    start_job(gpu, compile_job(gpu, WAITING_POOL, *flags), "driver", "leak", TEST_DRIVER_MEMORY=64 * MIB)
    metrics = Exporter(gpu).scrape()
    assert metrics.value("pool_live_bytes", pool="own", device="gpu0") == 100 * BLOCK
    assert metrics.value("pool_reserved_bytes", pool="own", device="gpu0") == 28 * MIB
    assert metrics.value("finding_bytes", resource="gpu") == 100 * BLOCK
    rate = metrics.value("memory_growth_bytes_per_second", device="gpu0")
    assert metrics.value("memory_time_to_limit_seconds", device="gpu0") == pytest.approx(36 * MIB / rate)


def test_ranks_on_other_hosts_join_and_silent_ones_are_counted(mleak, start):
    job = start(MLEAK_RUN="big")
    move_to_host(copy_of(job, 1), b"node2", seconds_ago=-3600)  # so that it is never silent for a minute
    move_to_host(copy_of(job, 2), b"node3", seconds_ago=3600)
    metrics = Exporter(mleak).scrape()
    assert metrics.verdicts() == {job.run: "leak"}
    assert len(hosts := metrics.by("host", "memory_used_bytes")) == 2
    assert "node2" in hosts
    assert metrics.by("state", "folder_runs") == {"running": 1, "silent": 1, "unreadable": 0, "ended": 0}


def test_hosts_are_bounded_and_the_rest_keep_their_sum_and_their_soonest_limit(mleak, start):
    job = start("fixed", MLEAK_RUN="big")
    for number in range(130):
        move_to_host(copy_of(job, number), b"%03d" % number, seconds_ago=-3600)
    last = start(MLEAK_RUN="big")
    move_to_host(copy_of(last, 130), b"~last", seconds_ago=-3600)
    last.communicate()
    metrics = Exporter(mleak).scrape()
    used, left = (metrics.by("host", f"memory_{name}") for name in ("used_bytes", "time_to_limit_seconds"))
    assert (len(used), "~last" in used, metrics.verdicts()) == (129, False, {job.run: "leak"})
    assert used[None] > 3 * used["000"] + STEPS * BLOCK / 2
    assert left[None] == min(left.values()) < float("inf")


def test_a_silent_job_is_served_again_when_it_goes_on(mleak, start):
    job = start()
    remote = copy_of(job, 1)
    move_to_host(remote, b"node2", seconds_ago=3600)
    os.utime(remote, (4e9, 4e9))  # a folder that has changed lately is read at every scrape
    exporter = Exporter(mleak)
    assert remote.name not in exporter.scrape().verdicts()
    move_to_host(remote, b"node2", seconds_ago=-7200)
    assert exporter.scrape().verdicts()[remote.name] == "leak"


@pytest.mark.parametrize("damage", ["header", "records", "sibling", "pipe"])
def test_a_damaged_run_is_unreadable_and_spoils_no_other(mleak, start, damage):
    job = start("fixed")
    folder = copy_of(job, 1)
    (capture,) = folder.glob("*.mleak")
    (header_length,) = struct.unpack_from("<I", capture.read_bytes(), 12)
    if damage == "pipe":
        os.mkfifo(folder / "other.mleak")
    elif damage == "sibling":
        (folder / "other.mleak").write_text("damaged")
    else:
        os.truncate(capture, 100 if damage == "header" else header_length + 8)
    exporter = Exporter(mleak)
    for _ in range(2):
        assert exporter.scrape().verdicts() == {job.run: "clean", folder.name: "unreadable"}
    (message,) = exporter.stop().splitlines()
    assert str(folder) in message


def test_a_damaged_run_that_may_have_ended_shows_no_memory(mleak, start):
    job = start()
    job.communicate()
    (job.folder / "other.mleak").write_text("damaged")
    metrics = Exporter(mleak).scrape()
    assert (metrics.verdicts(), metrics.select("memory_bytes")) == ({job.run: "unreadable"}, [])


def test_another_users_run_is_unreadable(mleak, start):
    job = start("fixed")
    closed, secret = copy_of(job, 1), copy_of(job, 2)
    closed.chmod(0)
    next(secret.glob("*.mleak")).chmod(0)
    as_user = [] if os.geteuid() else [tool("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    verdicts = Exporter(mleak, prefix=as_user).scrape().verdicts()
    closed.chmod(0o700)
    assert verdicts == {job.run: "clean", closed.name: "unreadable", secret.name: "unreadable"}


def test_a_job_that_cannot_be_traced_is_inconclusive_while_it_runs(mleak, build):
    job = start_job(
        mleak, mleak.program, "run", build(SOURCE, "-static", "-w", output="static"), traced=False
    )
    exporter = Exporter(mleak)
    metrics = exporter.scrape()
    assert (metrics.verdicts(), metrics.select("findings")) == ({job.run: "inconclusive"}, [])
    job.communicate()
    assert exporter.scrape().verdicts() == {}


def test_known_leaks_are_excused(mleak, start):
    job = start()
    (mleak.folder / "known.supp").write_text("leak:waiting_job.c\n")
    mleak.command("report", "--format=baseline", "-o", "known.json")
    for option in ("--suppressions=known.supp", "--baseline=known.json", "--floor=1G"):
        metrics = Exporter(mleak, option).scrape()
        assert (metrics.verdicts(), metrics.select("finding_bytes")) == ({job.run: "clean"}, [])


def test_runs_are_bounded_and_running_ones_come_first(mleak, start):
    first, second = start(), start()
    for number in range(30):
        (mleak.directory / f"run-{number}-damaged").mkdir()
        (mleak.directory / f"run-{number}-damaged/1.mleak").touch()
    metrics = Exporter(mleak).scrape()
    assert (len(metrics.verdicts()), metrics.value("omitted_runs")) == (22, 10)
    assert {first.run, second.run, "run-29-damaged"} <= metrics.verdicts().keys()
    metrics = Exporter(mleak, "--max-runs=1").scrape()
    assert (metrics.verdicts(), metrics.value("omitted_runs")) == ({first.run: "leak"}, 31)


def test_with_no_time_runs_take_turns_and_none_is_called_clean_unseen(mleak, start):
    jobs = [start("fixed") for _ in range(3)]
    exporter = Exporter(mleak)
    for judged in (1, 2, 3, 3):
        metrics = exporter.scrape(timeout=1e-9)
        expected = {job.run: "clean" if i < judged else "inconclusive" for i, job in enumerate(jobs)}
        assert (metrics.verdicts(), metrics.value("deferred_runs")) == (expected, 2)


def test_ended_runs_are_read_once(mleak, start):
    job = start()
    job.communicate()
    (capture,) = job.folder.glob("*.mleak")
    for number in range(2000):
        folder = mleak.directory / f"run-{number}-copy"
        folder.mkdir()
        os.link(capture, folder / capture.name)
        backdate(folder)
    exporter = Exporter(mleak)
    assert exporter.scrape().value("folder_runs", state="ended") == 2001
    reads = field_of(exporter, "io", "syscr")
    exporter.scrape()
    assert field_of(exporter, "io", "syscr") - reads < 20 < 2000 < reads

    late = start()  # as when a process joins a tree whose others have all ended
    shutil.copy(next(late.folder.glob("*.mleak")), folder)
    shutil.rmtree(mleak.directory / "run-0-copy")
    metrics = exporter.scrape()
    assert metrics.verdicts().keys() == {late.run, folder.name}
    assert metrics.value("folder_runs", state="ended") == 1999


def test_its_own_memory_and_descriptors_stay_flat(mleak):
    (mleak.folder / "job.py").write_text(KEEPING_JOB + "print(flush=True)\nsys.stdin.read()\n")
    job = start_job(mleak, sys.executable, "job.py")
    Capture(next(job.folder.glob("*.mleak"))).write(snapshot(keeper()))
    exporter = Exporter(mleak)
    folder = job.folder

    def use_after(numbers):
        nonlocal folder
        for number in numbers:  # each scrape sees one run go and another come
            folder = folder.rename(folder.with_name(f"run-{number}-copy"))
            assert exporter.scrape().verdicts() == {folder.name: "leak"}
        return field_of(exporter, "status", "RssAnon"), len(os.listdir(f"/proc/{exporter.process.pid}/fd"))

    kibibytes, descriptors = zip(*(use_after(range(start, start + 25)) for start in range(0, 100, 25)))
    # malloc's arenas settle in a step or two, where a leak adds to every stretch.
    assert min(later - earlier for earlier, later in zip(kibibytes, kibibytes[1:])) < 48
    assert max(descriptors) - min(descriptors) <= 1  # the last connection may not be closed yet


def test_slow_and_vanishing_clients_block_nobody(mleak, start):
    job = start()
    exporter = Exporter(mleak)
    silent, halting, deaf, gone, garbled = (socket.create_connection(exporter.address) for _ in range(5))
    halting.sendall(REQUEST[:20])
    deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    deaf.sendall(REQUEST * 100)
    gone.sendall(REQUEST)
    gone.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    gone.close()
    garbled.sendall(b"\xff\0 nonsense\r\n\r\n")
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: exporter.scrape().verdicts(), range(8))
        assert list(answers) == [{job.run: "leak"}] * 8
    halting.sendall(REQUEST[20:])
    assert halting.recv(MIB).startswith(b"HTTP/1.1 200 OK")
    assert exporter.stop() == ""
    for client in (silent, halting, deaf, garbled):
        client.close()


def test_a_scrape_that_hangs_stops_neither_the_server_nor_sigterm(mleak):
    exporter = Exporter(mleak)
    # The scrape will say that there is no folder, and find its stderr full.
    errors = os.open(f"/proc/{exporter.process.pid}/fd/2", os.O_WRONLY | os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(errors, bytes(4096))
    os.close(errors)
    clients = [socket.create_connection(exporter.address) for _ in range(66)]
    for client in clients:
        client.sendall(REQUEST)
    (refused,) = select.select(clients, [], [], TIMEOUT)[0]
    assert refused.recv(MIB).startswith(b"HTTP/1.1 503 Too many requests")
    assert exporter.request("/")[0].status == 200
    exporter.process.terminate()
    assert exporter.process.wait(TIMEOUT) == 0
    exporter.process.communicate()
    for client in clients:
        client.close()


def test_it_serves_again_after_clients_took_all_its_descriptors(mleak, start):
    job = start()
    exporter = Exporter(mleak, prefix=[tool("prlimit"), "--nofile=24"])
    clients = [socket.create_connection(exporter.address) for _ in range(24)]
    assert "cannot accept a connection: Too many open files" in exporter.process.stderr.readline()
    for client in clients:
        client.shutdown(socket.SHUT_WR)
    for client in clients:
        client.recv(1)
        client.close()
    assert exporter.scrape().verdicts() == {job.run: "leak"}


def test_other_paths_and_methods(mleak):
    exporter = Exporter(mleak)
    assert "/metrics" in exporter.request("/")[1]
    assert exporter.request("/metrics?name=x")[0].status == 200
    assert exporter.request(method="HEAD")[0].status == 200
    assert exporter.request("/captures")[0].status == 404
    assert exporter.request(method="POST")[0].status in (405, 501)


def test_the_usual_folder_may_come_and_go(mleak, build):
    exporter = Exporter(mleak)
    assert exporter.scrape().value("folder_readable") == 0
    job = start_job(mleak, build(SOURCE))
    assert exporter.scrape().verdicts() == {job.run: "leak"}
    assert Exporter(mleak, f"{job.folder}/.").scrape().verdicts() == {job.run: "leak"}
    shutil.rmtree(mleak.directory)
    for _ in range(2):
        assert exporter.scrape().samples == [("folder_readable", {}, 0)]
    assert exporter.stop() == f"mleak: cannot read {mleak.directory}: No such file or directory\n" * 2


@pytest.mark.parametrize("listen", ["0", ":0", "localhost:0", "[::1]:0"])
def test_forms_of_address(mleak, listen):
    if "[" in listen:
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("this machine has no IPv6 loopback")
    exporter = Exporter(mleak, listen=listen)
    assert exporter.address[0] in {"localhost:0": ("127.0.0.1", "::1"), "[::1]:0": ("::1",)}.get(
        listen, ("127.0.0.1",)
    )
    exporter.scrape()


def test_the_default_address_is_loopback_and_ctrl_c_stops_it(mleak):
    process = mleak.start(mleak.program, "export", traced=False)
    line = process.stdout.readline()
    if not line and "already in use" in process.communicate()[1]:
        pytest.skip("something else has the default port")
    assert line == "mleak: serving http://127.0.0.1:19190/metrics\n"
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=TIMEOUT), process.returncode) == (("", ""), 0)


def test_a_port_in_use_is_named_and_is_free_again_at_once(mleak):
    exporter = Exporter(mleak)
    address = "{}:{}".format(*exporter.address)
    errors = mleak.command("export", "--listen", address, status=2).stderr
    assert f"cannot listen on {address}: Address already in use" in errors
    with socket.create_connection(exporter.address):
        exporter.scrape()
        exporter.stop()
    Exporter(mleak, listen=address).scrape()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(
            (["--listen", text], f"--listen {text} is not valid")
            for text in ["", "localhost", "127.0.0.1:65536", "127.0.0.1:-1", "::1", "[::1]", "[::1:0", "[:0"]
        ),
        (["--max-runs=0"], "--max-runs 0 is not valid"),
        (["missing"], "cannot read missing: No such file"),
        ([SOURCE], "is not a folder"),
        (["a", "b"], "takes one directory"),
        (["--suppressions=missing"], "cannot read missing"),
    ],
)
def test_bad_input_is_named(mleak, arguments, message):
    assert message in mleak.command("export", *arguments, status=2).stderr
