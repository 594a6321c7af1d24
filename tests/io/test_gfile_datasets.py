"""The data sets and their index."""

import collections
import concurrent.futures
import importlib
import itertools
import multiprocessing
import os
import pickle
import random
import shutil
import struct
import sys
import warnings
from pathlib import Path

import pytest
from programs.wire_format import INT64, example, listed

PROGRAMS = Path(__file__).parent / "programs"
FUZZ_RUNS = int(os.environ.get("MLEAK_FUZZ_RUNS", 1500))
# Version 1, of the shards that `sample_shards` makes. It must stay readable, so never record it again.
SAMPLE_INDEX = bytes.fromhex(
    "4d4c45414b4944580100000003000000230000000000000000002a36fe9c9717000000000200000000000000070000007368"
    "6172642d610000000000000000b73f4b361300000000000000000000002300000000000000000000000000000000002a36fe"
    "9c97170000000000000000000000000700000073686172642d620000000000000000140000000000000000002a36fe9c9717"
    "0000000001000000000000000700000073686172642d63000000000000000001045e0714000000000000003d13e0dc"
)
SAMPLE_RECORDS = [b"abc", b"", b"last"]


@pytest.fixture(scope="session")
def datasets(gfile):
    return importlib.import_module("mleak.gfile.datasets")


@pytest.fixture
def write(gfile):
    def write_shard(path, records, compression=None):
        with gfile.TFRecordWriter(path, compression) as writer:
            for record in records:
                writer.write(record)

    return write_shard


@pytest.fixture
def shards(write):
    """Writes shards of those many records, which all differ, and gives the records."""

    def write_shards(folder, counts, compression=None):
        groups = [[b"%d.%d" % (shard, at) for at in range(count)] for shard, count in enumerate(counts)]
        for shard, records in enumerate(groups):
            write(f"{folder}/shard-{shard:03}", records, compression)
        return list(itertools.chain(*groups))

    return write_shards


@pytest.fixture
def sample_shards(write, tmp_path):
    for name, records in (("shard-a", SAMPLE_RECORDS[:2]), ("shard-b", []), ("shard-c", SAMPLE_RECORDS[2:])):
        write(tmp_path / name, records)
        os.utime(tmp_path / name, (1_700_000_000, 1_700_000_000))
    return tmp_path / "shard-*"


@pytest.fixture
def scanned(datasets, monkeypatch):
    """The names of the shards that were read through to index them."""
    names, scan = [], datasets._index._scan
    monkeypatch.setattr(
        datasets._index, "_scan", lambda path, *rest: names.append(path[-1]) or scan(path, *rest)
    )
    return names


@pytest.fixture
def in_workers(datasets, monkeypatch):
    """What each of so many workers gets from a stream. programs/record_loaders.py has real ones."""

    def read(stream, workers):
        parts = []
        for worker in range(workers):
            monkeypatch.setattr(datasets, "_worker", lambda worker=worker: datasets.Place(worker, workers))
            parts.append(list(stream))
        return parts

    return read


def open_in(folder):
    links = (os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd"))
    return sum(link.startswith(f"{folder}/") for link in links)


def test_records_by_number_and_in_order(datasets, shards, root):
    records = shards(root, [3, 0, 1, 5])
    dataset = datasets.RecordDataset(f"{root}/*", raw=True, index=f"{root}/index")
    assert [dataset[at] for at in range(-9, len(dataset))] == records * 2
    assert dataset.__getitems__([8, 0, 8]) == [records[8], records[0], records[8]]
    for position in (9, -10):
        with pytest.raises(IndexError, match="a data set of 9"):
            dataset[position]
    assert list(datasets.RecordStream(f"{root}/*", raw=True, index=f"{root}/index")) == records
    assert (
        list(datasets.RecordStream([f"{root}/shard-003", f"{root}/*0"], raw=True))
        == records[4:] + records[:3]
    )


@pytest.mark.parametrize("kind", ["RecordDataset", "RecordStream"])
def test_examples_are_parsed_and_transformed(gfile, datasets, errors, write, tmp_path, kind):
    write(tmp_path / "shard[0]", [example(id=listed(INT64, 7)), b"junk"])
    features = {"id": gfile.FixedLenFeature([], "int64")}
    items = iter(
        getattr(datasets, kind)(tmp_path / "shard[0]", features, transform=lambda item: item["id"] + 1)
    )
    assert next(items) == 8
    with pytest.raises(errors.InvalidArgumentError, match=r"shard\[0\]; record 1: this is not a tf"):
        next(items)


def test_a_subclass_keeps_its_own_items(datasets, sample_shards):
    class Lengths(datasets.RecordDataset):
        def __getitem__(self, position):
            return len(super().__getitem__(position))

    assert Lengths(sample_shards, raw=True).__getitems__([2, 0]) == [4, 3]


@pytest.mark.parametrize("counts", [[23], [9, 0, 14], [1, 1], [0], [4, 7, 1, 0, 2, 5, 3]], ids=str)
@pytest.mark.parametrize("compression", [None, "GZIP"])
def test_ranks_and_workers_get_each_record_once(datasets, shards, in_workers, tmp_path, counts, compression):
    records = shards(tmp_path, counts, compression)
    for ranks, shuffle, index in itertools.product([1, 2, 5], [False, True], [None, tmp_path / "index"]):
        options = {"compression": compression, "shuffle": shuffle, "shuffle_buffer": 3, "index": index}
        shares = []
        for rank in range(ranks):
            stream = datasets.RecordStream(
                tmp_path / "shard-*", raw=True, rank=rank, world_size=ranks, **options
            )
            shares.append(list(itertools.chain(*in_workers(stream, (3 + rank) % 4 + 1))))
            assert not index or stream.count() == len(shares[-1])
        assert sorted(itertools.chain(*shares)) == sorted(records)
        assert not index or max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("counts", [[20, 0, 3], [2], [5, 5], [0]], ids=str)
@pytest.mark.parametrize("balance", ["drop", "pad"])
def test_balanced_ranks_get_equal_batches(datasets, shards, in_workers, tmp_path, counts, balance):
    records, ranks = shards(tmp_path, counts), 5
    options = {"raw": True, "balance": balance, "shuffle": True, "world_size": ranks}
    parts = [
        in_workers(datasets.RecordStream(tmp_path / "*", rank=rank, **options), 3) for rank in range(ranks)
    ]
    assert len({tuple(map(len, workers)) for workers in parts}) == 1
    seen = collections.Counter(record for workers in parts for worker in workers for record in worker)
    if balance == "drop":
        assert len(seen) == sum(seen.values()) == len(records) // ranks * ranks
    else:
        assert seen.keys() == set(records) and sum(seen.values()) == -(-len(records) // ranks) * ranks


def test_the_order_depends_on_seed_and_epoch_alone(datasets, shards, tmp_path):
    records = shards(tmp_path, [50] * 6)

    def order(seed, epoch):
        stream = datasets.RecordStream(tmp_path / "*", raw=True, shuffle=True, seed=seed, shuffle_buffer=20)
        stream.set_epoch(epoch)
        assert list(stream) == list(pickle.loads(pickle.dumps(stream)))
        return tuple(stream)

    orders = [order(seed, epoch) for seed in (0, 1) for epoch in (0, 1)]
    assert len(set(orders)) == 4 and orders[0] == order(0, 0)
    assert all(sorted(each) == sorted(records) for each in orders)
    assert len({record[:1] for record in orders[0][:30]}) == 4  # shards at a time


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_other_processes_read_a_data_set_that_is_in_use(datasets, shards, tmp_path, start):
    records = shards(tmp_path, [4, 4])
    dataset, stream = (
        kind(tmp_path / "*", raw=True) for kind in (datasets.RecordDataset, datasets.RecordStream)
    )
    begun = iter(stream)
    assert (dataset[5], next(begun)) == (records[5], records[0])
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        assert list(pool.map(list, [dataset, stream])) == [records, records]
    assert (list(dataset), list(begun)) == (records, records[1:])


def test_open_files_are_bounded_and_released(gfile, datasets, shards, tmp_path):
    records = shards(tmp_path, [3] * 40)
    stream = datasets.RecordStream(tmp_path / "*", raw=True, shuffle=True, shuffle_buffer=2, interleave=3)
    memory = gfile.buffer_memory()
    assert max(open_in(tmp_path) for _ in stream) == 3
    next(iter(stream))
    assert open_in(tmp_path) == 0 and gfile.buffer_memory() <= memory
    dataset = datasets.RecordDataset(tmp_path / "*", raw=True, max_open_files=5)
    positions = random.Random(0).choices(range(120), k=2000)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(dataset.__getitem__, positions)) == [records[at] for at in positions]
    assert open_in(tmp_path) == 5
    dataset.close()
    assert open_in(tmp_path) == 0 and dataset[0] == records[0]
    del dataset
    assert open_in(tmp_path) == 0


def test_memory_is_flat(mleak, package_folder):
    command = ["run", "--exact", "--check", "--", sys.executable, PROGRAMS / "dataset_soak.py"]
    assert mleak.command(*command, PYTHONPATH=package_folder, PYTHONMALLOC="malloc").stdout == "6060\n"
    assert mleak.report()["verdict"] == "clean"


def test_bad_arguments_and_shards_are_explained(gfile, datasets, errors, write, tmp_path):
    path, stream = tmp_path / "shard", datasets.RecordStream
    with gfile.TFRecordWriter(path, "GZIP") as writer:
        writer.write(b"one")
        writer.flush()
        with pytest.raises(errors.DataLossError, match="never closed"):
            list(stream(path, raw=True, compression="GZIP"))
    for kind, reason, attempt in [
        (
            ValueError,
            "only from its start; use RecordStream",
            lambda: datasets.RecordDataset(path, compression="GZIP"),
        ),
        (errors.DataLossError, "looks like a gzip file", lambda: datasets.RecordDataset(path)),
        (errors.NotFoundError, r"x\*; no shard matches", lambda: stream([path, tmp_path / "x*"])),
        (errors.NotFoundError, "absent; No such file", lambda: list(stream(tmp_path / "absent"))),
        (ValueError, "at least one shard", lambda: stream([])),
        (ValueError, "no rank 2 in a world_size of 2", lambda: stream(path, rank=2, world_size=2)),
        (ValueError, "both or neither", lambda: stream(path, rank=0)),
        (ValueError, "balance must be", lambda: stream(path, balance=True)),
        (ValueError, "shuffle_buffer must be 1 or more", lambda: stream(path, shuffle_buffer=0)),
        (ValueError, "either raw or features", lambda: stream(path, ["id"], raw=True)),
        (ValueError, "not counted", lambda: stream(path).count()),
    ]:
        with pytest.raises(kind, match=reason):
            attempt()


def test_the_stored_index_of_version_1(datasets, sample_shards, scanned, tmp_path):
    (tmp_path / "old").write_bytes(SAMPLE_INDEX)
    assert list(datasets.RecordDataset(sample_shards, raw=True, index=tmp_path / "old")) == SAMPLE_RECORDS
    assert scanned == []
    datasets.RecordDataset(sample_shards, index=tmp_path / "new/index")
    assert (tmp_path / "new/index").read_bytes() == SAMPLE_INDEX and os.listdir(tmp_path / "new") == ["index"]


def test_only_changed_and_new_shards_are_read_again(datasets, sample_shards, write, scanned, tmp_path):
    (tmp_path / "index").write_bytes(SAMPLE_INDEX)
    (tmp_path / ".index.123.tmp").write_bytes(SAMPLE_INDEX[:9])  # another rank's
    write(tmp_path / "shard-a", [b"x", b"yz"])  # of the same size
    write(tmp_path / "shard-d", [b"new"])
    with open(tmp_path / "index", "rb") as old:
        dataset = datasets.RecordDataset(tmp_path / "*", raw=True, index=tmp_path / "index")
        assert old.read() == SAMPLE_INDEX  # replaced, and not written over
    assert list(dataset) == [b"x", b"yz", b"last", b"new"] and scanned == ["a", "d"]
    moved = shutil.copytree(tmp_path, tmp_path / "moved")
    assert len(datasets.RecordDataset(moved / "shard-*", index=moved / "index")) == 4 and scanned == [
        "a",
        "d",
    ]


@pytest.mark.parametrize("records", [[b"abd", b""], [b"", b"abc"], []], ids=["content", "offsets", "emptied"])
def test_a_shard_that_changes_under_a_data_set_is_an_error(
    datasets, errors, sample_shards, write, tmp_path, records
):
    kinds = datasets.RecordDataset, datasets.RecordStream
    both = [kind(sample_shards, raw=True, index=tmp_path / "index") for kind in kinds]
    write(tmp_path / "shard-a", records)
    for dataset in both:
        with pytest.raises(errors.DataLossError, match=r"shard-a; .* is damaged or has changed"):
            next(iter(dataset))


def test_a_shard_that_is_still_being_written_is_not_indexed(
    datasets, errors, sample_shards, monkeypatch, tmp_path
):
    crc32c = datasets._index.crc32c
    monkeypatch.setattr(
        datasets._index, "crc32c", lambda data: os.utime(tmp_path / "shard-c") or crc32c(data)
    )
    with pytest.raises(errors.AbortedError, match="shard-c; the shard changed while it was being indexed"):
        datasets.RecordDataset(tmp_path / "shard-c", index=tmp_path / "index")
    assert not (tmp_path / "index").exists()


def test_nothing_needs_to_be_written_beside_the_shards(datasets, sample_shards, tmp_path, tmp_path_factory):
    changed = tmp_path.stat().st_mtime_ns
    for index in (None, tmp_path_factory.mktemp("elsewhere") / "index"):
        assert list(datasets.RecordDataset(sample_shards, raw=True, index=index)) == SAMPLE_RECORDS
    assert tmp_path.stat().st_mtime_ns == changed
    with pytest.warns(RuntimeWarning, match="the index is not saved"):  # not even root can write there
        assert list(datasets.RecordDataset(sample_shards, raw=True, index="/proc/index")) == SAMPLE_RECORDS


def sealed(datasets, content):
    return bytes(content) + struct.pack("<I", datasets._index.crc32c(content))


def test_only_a_damaged_index_is_replaced(datasets, errors, sample_shards, tmp_path):
    index = tmp_path / "index"
    later = sealed(datasets, SAMPLE_INDEX[:8] + b"\x02" + SAMPLE_INDEX[9:-4])
    for content, kind, reason in [
        (b"0 19\n19 16\n", errors.FailedPreconditionError, "not an index of mleak's"),
        (later, errors.UnimplementedError, "has version 2"),
    ]:
        index.write_bytes(content)
        with pytest.raises(kind, match=reason):
            datasets.RecordDataset(sample_shards, index=index)
        assert index.read_bytes() == content
    for content in (SAMPLE_INDEX[:5], SAMPLE_INDEX[:-1], SAMPLE_INDEX[:70] + b"\xff" + SAMPLE_INDEX[71:]):
        index.write_bytes(content)
        with pytest.warns(RuntimeWarning, match="the index is damaged"):
            datasets.RecordDataset(sample_shards, index=index)
        assert index.read_bytes() == SAMPLE_INDEX


def test_the_index_survives_fuzzing(gfile, datasets, errors, put, sample_shards):
    """An edited index gets a right checksum, and must then give the true records or one of gfile's errors."""
    choose, outcomes = random.Random(0), collections.Counter()
    for _ in range(FUZZ_RUNS):
        content = bytearray(SAMPLE_INDEX[:-4])
        for _ in range(choose.randint(1, 3)):
            at, size = choose.randrange(len(content)), choose.choice([1, 1, 4, 8, 12])
            edits = [choose.randbytes(size), bytes(size), b"\xff" * size, b"", content[at : at + size] * 2]
            content[at : at + size] = choose.choice(edits)
        for kind in (datasets.RecordDataset, datasets.RecordStream):
            index = put("ram://fuzzed", sealed(datasets, content))
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                try:
                    assert list(kind(sample_shards, raw=True, index=index)) == SAMPLE_RECORDS
                    outcomes["made anew" if warned else "read"] += 1
                except errors.OpError as error:
                    outcomes[type(error).__name__] += 1
    gfile.remove("ram://fuzzed")
    assert outcomes.keys() >= {"read", "made anew", "DataLossError", "FailedPreconditionError"}


@pytest.mark.frameworks
def test_data_loaders_and_ranks(run_python, python_of):
    output = run_python(python_of("torch"), PROGRAMS / "record_loaders.py", GLOO_SOCKET_IFNAME="lo")
    assert output == "loaded\n"
