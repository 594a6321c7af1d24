"""Data sets whose shards and index are in a store."""

import importlib
import random
import threading

import pytest


@pytest.fixture
def datasets(gfile):
    return importlib.import_module("mleak.gfile.datasets")


@pytest.fixture
def records(gfile, store):
    records = [random.Random(number).randbytes(20_000 + number) for number in range(120)]
    for shard in range(3):
        with gfile.TFRecordWriter(store / f"data/shard-{shard}") as writer:
            for record in records[40 * shard : 40 * shard + 40]:
                writer.write(record)
    return records


def test_a_record_takes_one_request_for_just_its_bytes(datasets, store, records):
    datasets.RecordDataset(store / "data/*", index=store / "data/index")
    store.proxy.requests.clear()
    dataset = datasets.RecordDataset(store / "data/*", raw=True, index=store / "data/index", max_open_files=1)
    assert [request.method for request in store.proxy.requests if "/shard-" in request.target] == ["HEAD"] * 3
    for position in (119, 0, 79, 78, 100):
        store.proxy.requests.clear()
        assert dataset[position] == records[position]
        (request,) = store.proxy.requests
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        assert last + 1 - first == len(records[position])


def test_a_batch_is_fetched_side_by_side(datasets, store, records):
    dataset = datasets.RecordDataset(store / "data/*", raw=True)
    positions, all_waiting = [5, 6, 110, 7, 50, 51], threading.Barrier(6, timeout=100)

    def hold_until_all_have_come(request):
        all_waiting.wait()

    store.proxy.rule = hold_until_all_have_come
    assert dataset.__getitems__(positions) == [records[position] for position in positions]
    assert not all_waiting.broken


def test_ranks_stream_their_shares_and_a_new_object_is_noticed(gfile, datasets, errors, store, records):
    options = {"raw": True, "index": store / "index"}
    shares = [datasets.RecordStream(store / "data/*", rank=rank, world_size=2, **options) for rank in (0, 1)]
    assert list(map(list, shares)) == [records[:60], records[60:]]
    old = datasets.RecordDataset(store / "data/*", **options)
    store.put("data/shard-0", store.get("data/shard-1"))
    with pytest.raises(errors.DataLossError, match="has changed"):
        old[0]
    assert datasets.RecordDataset(store / "data/*", **options)[0] == records[40]
