"""Long sequential reads, which keep a request open between calls."""

import contextlib
import dataclasses
import random

import pytest
from stand_ins import error_reply, first_times

MIB = 1 << 20
DATA = random.Random(4).randbytes(30 * MIB)
BEGUN = 5 * MIB


@pytest.fixture
def gfile(gfile, on_fake_clock):
    return on_fake_clock(gfile)


def range_of(request):
    first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
    return range(first, last + 1)


def is_stream(request):
    return len(range_of(request)) > 16 * MIB


def drain(file, size=MIB):
    return b"".join(iter(lambda: file.read(size), b""))


def begin(gfile, path):
    file = gfile.GFile(path, "rb")
    assert b"".join(file.read(MIB) for _ in range(BEGUN // MIB)) == DATA[:BEGUN]
    return file


@pytest.mark.parametrize("size", [5000, 300_001, MIB])
def test_one_request_serves_the_rest_and_its_connection_is_reused(gfile, s3, size):
    with gfile.GFile(s3.put("f", DATA), "rb") as file:
        assert drain(file, size) == DATA
    assert [is_stream(request) for request in s3.proxy.requests] == [False, False, True]
    assert gfile.exists(s3 / "f")
    assert len({request.connection for request in s3.proxy.requests}) == 1


@pytest.mark.parametrize("fault", ["close", "reset", "stall"])
def test_a_broken_stream_resumes(gfile, s3, fault):
    def spoil(request):
        return dataclasses.replace(s3.proxy.forward(request), fault=fault, sent=3 * MIB + 7)

    s3.set(MLEAK_REMOTE_STALL=0.5)
    s3.proxy.rule = first_times(2, spoil, when=is_stream)
    with gfile.GFile(s3.put("f", DATA), "rb") as file:
        assert drain(file, 300_001) == DATA
    assert sum(map(is_stream, s3.proxy.requests)) >= 3


def test_a_read_that_failed_can_be_repeated(gfile, s3):
    s3.proxy.rule = first_times(1, lambda request: error_reply(403, "AccessDenied"), when=is_stream)
    with gfile.GFile(s3.put("f", DATA), "rb") as file:
        with pytest.raises(gfile.errors.PermissionDeniedError):
            drain(file)
        position = file.tell()
        assert drain(file) == DATA[position:]


def test_a_callers_pause_is_not_the_servers_silence(gfile, s3, clock):
    """The server has nothing more to send when the caller comes back, so only the clock can decide."""

    def stop_early(request):
        return dataclasses.replace(
            s3.proxy.forward(request), fault="stall", sent=BEGUN - range_of(request)[0]
        )

    s3.set(MLEAK_REMOTE_STALL=3, MLEAK_REMOTE_TIMEOUT=10)
    s3.proxy.rule = first_times(1, stop_early, when=is_stream)
    with begin(gfile, s3.put("f", DATA)) as file:
        clock.advance(100)
        assert drain(file) == DATA[BEGUN:]
    assert int(clock.elapsed) == 100 + 3


def test_short_skips_stay_in_the_stream_and_seeks_leave_it(gfile, s3):
    with begin(gfile, s3.put("f", DATA)) as file:
        for offset, requests in [(6 * MIB + 1, 3), (9 * MIB, 3), (20 * MIB, None), (MIB, None)]:
            file.seek(offset)
            assert file.read(1000) == DATA[offset : offset + 1000]
            assert requests in (None, len(s3.proxy.requests))
    assert sum(map(is_stream, s3.proxy.requests)) == 1


@pytest.mark.parametrize(("delay", "is_slow"), [(0.1, False), (0.4, True)])
def test_only_a_slow_stream_gives_way_to_parallel_requests(gfile, s3, clock, delay, is_slow):
    """At 150 MB/s, the first 32 MiB would take 0.22 s."""

    def wait(request):
        if is_stream(request):
            clock.keep_silent(request.socket, delay)

    s3.proxy.rule = wait
    with gfile.GFile(s3.put("f", DATA * 2), "rb") as file:
        assert drain(file) == DATA * 2
    later = [request for request in s3.proxy.requests if range_of(request).start > 32 * MIB]
    assert len({request.connection for request in later}) > 1 if is_slow else not later
    assert not any(map(is_stream, later))


@pytest.mark.parametrize("change", ["replace", "remove", "append"])
def test_a_paused_stream_does_not_block_this_processs_changes(gfile, s3, change):
    s3.use(s3.minio.url)
    with begin(gfile, s3.put("f", DATA)) as file:
        if change == "remove":
            gfile.remove(s3 / "f")
        else:
            with gfile.GFile(s3 / "f", "wb" if change == "replace" else "ab") as writer:
                writer.write(b"new")
        if change == "append":
            assert drain(file) == DATA[BEGUN:] + b"new"
        else:
            with pytest.raises(gfile.errors.AbortedError, match=f"the object was {change}d"):
                drain(file)


def test_closing_ends_the_stream(gfile, s3):
    s3.use(s3.minio.url)
    begin(gfile, s3.put("f", DATA)).close()
    s3.put("f", b"new")
    assert s3.get("f") == b"new"


def test_readers_beyond_the_limit_on_streams_use_windows(gfile, gs):
    gs.use(gs.minio.url)
    gs.set(MLEAK_REMOTE_MEMORY="16M")
    path = gs.put("f", DATA)
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(begin(gfile, path)) for _ in range(10)]
        for offset in range(BEGUN, 2 * BEGUN, 500_000):
            assert all(file.read(500_000) == DATA[offset : offset + 500_000] for file in files)


def test_a_fork_ends_the_stream_and_both_sides_go_on(s3, script, mleak, tmp_path):
    s3.use(s3.minio.url)
    (tmp_path / "expected").write_bytes(DATA)
    code = """
        data = open(sys.argv[2], "rb").read()
        file = gfile.GFile(sys.argv[1], "rb")
        def read(mib):
            for _ in range(mib):
                start = file.tell()
                assert file.read(1 << 20) == data[start : start + (1 << 20)]
        def in_worker(work):
            if os.fork() == 0:
                work()
                os._exit(0)
            assert os.wait()[1] == 0
        read(5)
        in_worker(lambda: read(25))
        read(2)
        in_worker(lambda: gfile.remove(sys.argv[1]))
    """
    command, variables = script(code, s3.put("f", DATA), tmp_path / "expected")
    mleak.untraced(*command, **variables)
    assert s3.keys() == []
