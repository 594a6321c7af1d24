import dataclasses
import os
import random
import threading

import pytest
from gfile_process import read
from stand_ins import Chaos, Reply, error_reply, first_times

MIB = 1 << 20
DATA = random.Random(2).randbytes(18 * MIB)


@pytest.fixture
def gfile(gfile, on_fake_clock):
    return on_fake_clock(gfile)


def write(gfile, path, data, mode="wb"):
    with gfile.GFile(path, mode) as file:
        file.write(data)


def is_commit(request):
    return request.method == "POST" and "uploadId" in request.query


def test_every_byte_is_right_with_one_request_in_five_spoiled(gfile, store):
    """MLEAK_CHAOS_ROUNDS makes it longer."""
    store.set(MLEAK_REMOTE_STALL=0.25)
    chaos = store.proxy.rule = Chaos(store.proxy, seed=store.scheme)
    choices = random.Random(3)
    for _ in range(int(os.environ.get("MLEAK_CHAOS_ROUNDS", 1))):
        sizes = [len(DATA) - 100, 0, *(choices.randrange(MIB) for _ in range(8))]
        contents = {f"{number}": DATA[choices.randrange(100) :][:size] for number, size in enumerate(sizes)}
        for name, data in contents.items():
            write(gfile, store / f"a/{name}", data[:-10])
            write(gfile, store / f"a/{name}", data[-10:], "ab")
        gfile.rename(store / "a", store / "b")
        assert store.keys() == [f"b/{name}" for name in sorted(contents)]
        assert sorted(gfile.listdir(store / "b")) == sorted(contents)
        assert gfile.glob(store / "*/*") == [store / f"b/{name}" for name in sorted(contents)]
        for name, data in contents.items():
            assert gfile.stat(store / f"b/{name}").length == len(data)
            assert store.get(f"b/{name}") == data
            assert read(gfile, store / f"b/{name}") == data
            with gfile.open(store / f"b/{name}", "rb") as file:
                assert b"".join(iter(lambda: file.read(70_000), b"")) == data
        gfile.rmtree(store / "b")
        assert store.keys() == []
    print(f"spoiled {chaos.spoiled} of {chaos.spoiled + chaos.passed} requests")
    assert chaos.spoiled >= len(chaos.ways)


@pytest.mark.parametrize("fault", ["close", "stall"])
def test_a_read_resumes_where_it_stopped(gfile, s3, clock, fault):
    s3.set(MLEAK_REMOTE_STALL=None)
    s3.proxy.rule = first_times(1, lambda r: dataclasses.replace(s3.proxy.forward(r), fault=fault, sent=1234))
    assert read(gfile, s3.put("f", DATA[:100_000])) == DATA[:100_000]
    assert s3.proxy.requests[-1].headers["Range"].startswith("bytes=1234-")
    assert int(clock.elapsed) == (10 if fault == "stall" else 0)


def test_progress_restarts_the_timeout(gfile, s3, clock):
    s3.set(MLEAK_REMOTE_TIMEOUT=0.1)
    s3.proxy.rule = lambda request: dataclasses.replace(s3.proxy.forward(request), fault="close", sent=100)
    assert read(gfile, s3.put("f", DATA[:1500])) == DATA[:1500]
    assert clock.elapsed > 0.1


def test_giving_up_names_the_object_and_the_reason_after_growing_pauses(gfile, store, clock):
    store.set(MLEAK_REMOTE_TIMEOUT=None)
    times, refusal = [], error_reply(503, "SlowDown", "Reduce your request rate.")
    store.proxy.rule = lambda request: times.append(clock.elapsed) or refusal
    expected = rf"{store / 'f'}; HTTP 503 SlowDown: Reduce your request rate. \(gave up after \d+ attempts in"
    with pytest.raises(gfile.errors.UnavailableError, match=expected):
        read(gfile, store / "f")
    assert 60 - 8 <= clock.elapsed < 60
    for failures, (earlier, later) in enumerate(zip(times, times[1:])):
        longest_ms = min(50 << failures, 8000)
        assert longest_ms // 4 <= round((later - earlier) * 1000) <= longest_ms


def test_a_silent_server_is_given_up_on(gfile, s3, clock):
    s3.set(MLEAK_REMOTE_TIMEOUT=None, MLEAK_REMOTE_STALL=None)
    s3.proxy.rule = lambda request: Reply(fault="stall")
    with pytest.raises(gfile.errors.DeadlineExceededError, match="/f; the server does not answer"):
        gfile.exists(s3 / "f")
    assert clock.elapsed == 60 and len(s3.proxy.requests) == 3


def test_retry_after_is_heeded(gfile, s3, clock):
    s3.proxy.rule = first_times(1, lambda request: error_reply(429, "Busy", **{"Retry-After": 30}))
    assert read(gfile, s3.put("f", b"x")) == b"x"
    assert clock.elapsed == 30


def test_a_refusal_is_not_retried_and_is_never_taken_for_absence(gfile, s3):
    s3.proxy.rule = lambda request: error_reply(403, "AccessDenied", "Not for you")
    with pytest.raises(gfile.errors.PermissionDeniedError, match="/f; HTTP 403 AccessDenied: Not for you"):
        read(gfile, s3 / "f")
    assert len(s3.proxy.requests) == 1
    for call in (gfile.exists, gfile.stat, lambda path: gfile.glob(path + "*")):
        with pytest.raises(gfile.errors.PermissionDeniedError, match="Not for you"):
            call(s3 / "f")


@pytest.mark.parametrize("change", ["replaced", "replaced, unnoticed by the server", "shortened", "removed"])
def test_an_object_that_changes_during_a_read_is_an_error(gfile, gs, change):
    if "unnoticed" in change:
        gs.proxy.rule = lambda request: gs.proxy.forward(request, without=["if-match"])
    with gfile.GFile(gs.put("f", DATA[: 2 * MIB]), "rb") as file:
        assert file.read(10) == DATA[:10]
        if change == "removed":
            gfile.remove(gs / "f")
        else:
            gs.put("f", b"x" if change == "shortened" else DATA[1 : 2 * MIB + 1])
        with pytest.raises(gfile.errors.AbortedError, match="/f; the object was re"):
            file.read()


def test_an_object_replaced_between_two_attempts_is_an_error(gfile, s3):
    def cut_and_replace(request):
        reply = s3.proxy.forward(request)
        s3.put("f", b"b" * 1000)
        return dataclasses.replace(reply, fault="close", sent=500)

    s3.proxy.rule = first_times(1, cut_and_replace)
    with pytest.raises(gfile.errors.AbortedError):
        read(gfile, s3.put("f", b"a" * 1000))


@pytest.mark.parametrize("step", ["part", "commit"])
def test_a_failed_upload_is_aborted_and_leaves_the_old_object(gfile, store, step):
    def rule(request):
        if step == "part" and request.query.get("partNumber") == "2":
            return error_reply(403, "AccessDenied")
        return error_reply(200, "AccessDenied") if step == "commit" and is_commit(request) else None

    store.proxy.rule = rule
    with pytest.raises(gfile.errors.PermissionDeniedError):
        write(gfile, store.put("f", b"old"), DATA)
    assert store.get("f") == b"old"
    assert store.unfinished_uploads("f") == []


def test_the_abort_waits_for_parts_that_the_store_already_has(gfile, s3, clock):
    arrived, events = threading.Event(), []

    def rule(request):
        if request.query.get("partNumber") == "1":
            arrived.set()
            events.append("part" if clock.keep_silent(request.socket, 2) else "hung up")
            return Reply(headers={"ETag": "e"})
        if request.query.get("partNumber") == "2" and arrived.wait(60):
            return error_reply(403, "AccessDenied")
        if request.method == "DELETE":
            events.append("abort")

    s3.proxy.rule = rule
    with pytest.raises(gfile.errors.PermissionDeniedError):
        write(gfile, s3 / "f", DATA)
    assert events == ["part", "abort"]


def test_a_commit_whose_reply_was_lost_is_recognised(gfile, store):
    lose = lambda request: dataclasses.replace(store.proxy.forward(request), fault="close")  # noqa: E731
    store.proxy.rule = first_times(1, lose, when=is_commit)
    write(gfile, store / "f", DATA)
    assert store.get("f") == DATA


def test_an_upload_that_someone_aborted_is_not_taken_for_committed(gfile, s3):
    s3.proxy.rule = lambda request: error_reply(404, "NoSuchUpload") if is_commit(request) else None
    with pytest.raises(gfile.errors.NotFoundError, match="NoSuchUpload"):
        write(gfile, s3.put("f", DATA[::-1]), DATA)


@pytest.mark.parametrize("reply", [error_reply(200, "InternalError"), Reply(body=b"<html>Sign in</html>")])
def test_a_200_that_is_no_success_is_an_error(gfile, s3, reply):
    s3.set(MLEAK_REMOTE_TIMEOUT=1)
    path = s3.put("d/f", b"kept")
    s3.proxy.rule = lambda request: None if request.method == "HEAD" else reply
    for call in (lambda: read(gfile, path), lambda: write(gfile, path, b""), lambda: gfile.listdir(s3 / "d")):
        with pytest.raises(gfile.errors.UnavailableError):
            call()
    s3.proxy.rule = lambda request: reply if request.method == "PUT" else None
    with pytest.raises(gfile.errors.UnavailableError, match="HTTP 200"):
        gfile.rename(path, s3 / "g")
    assert s3.keys() == ["d/f"]


def test_an_object_may_hold_what_looks_like_an_error(gfile, s3):
    body = error_reply(200, "InternalError").body
    assert read(gfile, s3.put("f", body)) == body


def listing(*keys, token=""):
    contents = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in keys)
    more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
    return Reply(body=f"<ListBucketResult>{more if token else ''}{contents}</ListBucketResult>".encode())


def test_listings_pass_over_empty_pages_and_names_that_lead_elsewhere(gfile, s3):
    pages = {None: listing(token="1"), "1": listing("d/..", "d/.", "d/a+b", token="2"), "2": listing("d/c")}
    s3.proxy.rule = lambda request: pages[request.query.get("continuation-token")]
    assert gfile.isdir(s3 / "d/")
    assert gfile.listdir(s3 / "d") == ["a+b", "c"]


@pytest.mark.parametrize("page", [listing("d/f", token="again"), listing("elsewhere")])
def test_a_listing_that_loops_or_strays_is_an_error(gfile, s3, page):
    s3.set(MLEAK_REMOTE_TIMEOUT=1)
    s3.proxy.rule = lambda request: page
    with pytest.raises(gfile.errors.UnavailableError, match="the listing"):
        gfile.listdir(s3 / "d")


def test_no_room_for_a_temporary_file(gfile, s3, tmp_path):
    s3.set(MLEAK_REMOTE_MEMORY="1M", TMPDIR=tmp_path / "missing")
    with pytest.raises(gfile.errors.ResourceExhaustedError, match=r"missing .* raise MLEAK_REMOTE_MEMORY"):
        write(gfile, s3.put("f", b"old"), DATA[:MIB])
    assert s3.get("f") == b"old"


@pytest.mark.parametrize("reply", [Reply(fault="stall"), error_reply(503, "Busy", **{"Retry-After": 500})])
def test_ctrl_c_interrupts_and_aborts_the_upload(s3, script, mleak, clock, clock_variables, reply):
    s3.set(MLEAK_REMOTE_TIMEOUT=1000, MLEAK_REMOTE_STALL=1000)
    s3.proxy.rule = lambda request: reply if "partNumber" in request.query else None
    command, variables = script("with gfile.open(sys.argv[1], 'wb') as f: f.write(bytes(17 << 20))", s3 / "f")
    clock.press_ctrl_c_after(5)
    assert "KeyboardInterrupt" in mleak.untraced(*command, status=None, **variables, **clock_variables).stderr
    assert 5 <= clock.elapsed < 6
    assert s3.keys() == [] and s3.unfinished_uploads("f") == []


def test_other_signals_do_not_interrupt(s3, script, mleak):
    s3.proxy.rule = first_times(2, lambda request: error_reply(503, "SlowDown"))
    code = """
        import signal
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
        print(gfile.GFile(sys.argv[1]).read())
        signal.setitimer(signal.ITIMER_REAL, 0)
    """
    command, variables = script(code, s3.put("f", b"whole"))
    assert mleak.untraced(*command, **variables).stdout == "whole\n"
