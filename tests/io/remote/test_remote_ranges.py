"""Reads at scattered offsets: how many requests they take, and that threads do not take turns."""

import concurrent.futures
import random
import threading

import pytest

MIB = 1 << 20
DATA = random.Random(4).randbytes(2 * MIB)


@pytest.fixture
def open_random(gfile):
    return lambda path: gfile._native.File(path, gfile._native.READ | gfile._native.RANDOM)


def test_threads_ranges_of_one_file_run_at_once(gfile, s3):
    together = threading.Barrier(16, timeout=60)
    offsets = range(MIB, MIB + 16 * 5000, 5000)

    def hold(request):
        together.wait()

    with gfile.open(s3.put("f", DATA), "rb") as file, concurrent.futures.ThreadPoolExecutor(16) as pool:
        s3.proxy.rule = hold
        pieces = list(pool.map(lambda offset: file.pread(1000, offset), offsets))
    assert pieces == [DATA[offset : offset + 1000] for offset in offsets]


def test_closing_a_file_lets_a_range_in_flight_finish(gfile, s3):
    arrived, closed = threading.Event(), threading.Event()
    file = gfile.open(s3.put("f", DATA), "rb")

    def hold(request):
        arrived.set()
        closed.wait(60)

    s3.proxy.rule = hold
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        piece = pool.submit(file.pread, 1000, MIB)
        assert arrived.wait(60)
        file.close()
        with pytest.raises(ValueError, match="closed file"):
            file.pread(1, 0)
        closed.set()
        assert piece.result() == DATA[MIB : MIB + 1000]


def test_a_range_of_a_fresh_object_is_all_that_is_fetched(open_random, store):
    file = open_random(store.put("f", DATA))
    assert file.read_at(100, MIB) == DATA[MIB : MIB + 100]
    assert file.size() == len(DATA)
    assert [request.headers["Range"] for request in store.proxy.requests] == [f"bytes={MIB}-{MIB + 99}"]


@pytest.mark.parametrize("ignores_ranges", [False, True])
@pytest.mark.parametrize("size", [0, 10])
def test_a_first_read_at_or_past_the_end(open_random, gs, size, ignores_ranges):
    gs.proxy.rule = lambda request: gs.proxy.forward(request, without=["range"] * ignores_ranges)
    path = gs.put("f", DATA[:size])
    for offset in (0, 7, 10, 11, 1 << 62):
        positional, sought = open_random(path), open_random(path)
        sought.seek(offset)
        assert positional.read_at(5, offset) == sought.read(5) == DATA[:size][offset : offset + 5]
        assert positional.size() == sought.size() == size


def test_the_first_read_finds_the_version_or_its_absence(errors, open_random, s3):
    s3.put("folder/f", b"old")
    for name, error in (("missing", errors.NotFoundError), ("folder", errors.FailedPreconditionError)):
        file = open_random(s3 / name)
        for use in (lambda file: file.read_at(1, 5), lambda file: file.read(1), lambda file: file.size()):
            with pytest.raises(error, match=name):
                use(file)
    file = open_random(s3 / "folder/f")
    assert file.read_at(1, 1) == b"l"
    s3.put("folder/f", b"new")
    with pytest.raises(errors.AbortedError, match="replaced"):
        file.read_at(1, 2)


@pytest.mark.parametrize("size", [1000, 200_000])
def test_a_record_at_a_known_offset_takes_one_request(gfile, s3, tmp_path, size):
    choices = random.Random(size)
    records = [DATA[number : number + choices.randint(size * 9 // 10, size)] for number in range(40)]
    with gfile.TFRecordWriter(tmp_path / "f") as writer:
        for record in records:
            writer.write(record)
    offsets = [sum(len(record) + 16 for record in records[:number]) for number in range(40)]
    with gfile.tf_record_random_reader(s3.put("f", (tmp_path / "f").read_bytes())) as reader:
        for number in choices.sample(range(40), 40):
            s3.proxy.requests.clear()
            assert reader.read(offsets[number])[0] == records[number]
            assert len(s3.proxy.requests) <= 1


def test_shards_that_are_read_through_take_one_request_each(gfile, errors, store):
    def read_through(key):
        store.proxy.requests.clear()
        with gfile.open(store / key, "rb") as file:
            assert b"".join(iter(lambda: file.read(50_000), b"")) == DATA[: sizes[key]]
        return len(store.proxy.requests)

    sizes = {"d/0": 2 * MIB, "d/1": 2 * MIB - 1, "d/small": 10, "d/empty": 0, "d/2": MIB, "e/0": MIB}
    for key, size in sizes.items():
        store.put(key, DATA[:size])
    assert [read_through(key) for key in sizes] == [2, 1, 1, 1, 1, 2]
    with pytest.raises(errors.NotFoundError):
        gfile.open(store / "e/missing", "rb")
    with gfile.open(store / "e/0", "rb") as file:
        file.seek(MIB - 5)
        assert file.read() + file.pread(5, 600_000) == DATA[MIB - 5 : MIB] + DATA[600_000:600_005]
    assert read_through("e/0") == 2, "a reader that leaps ends the habit"
