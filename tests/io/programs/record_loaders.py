"""The data sets under PyTorch's DataLoader, in forked and spawned workers, and in two real ranks."""

import multiprocessing
import os
import sys

from mleak import gfile
from mleak.gfile.datasets import RecordDataset, RecordStream
from wire_format import INT64, example, listed

COUNTS = [31, 0, 8]
ALL = list(range(sum(COUNTS)))
FEATURES = {"id": gfile.FixedLenFeature([], "int64")}


def write_shards():
    numbers = iter(ALL)
    for shard, count in enumerate(COUNTS):
        with gfile.TFRecordWriter(f"shard-{shard}") as writer:
            for _ in range(count):
                writer.write(example(id=listed(INT64, next(numbers))))


def loader(dataset, workers, start="fork", **options):
    from torch.utils.data import DataLoader

    return DataLoader(dataset, batch_size=4, num_workers=workers, multiprocessing_context=start, **options)


def ids(batches):
    return [number for batch in batches for number in batch["id"].tolist()]


def in_one_process():
    dataset = RecordDataset("shard-*", FEATURES, index="index")
    assert dataset[3]["id"] == 3 and "torch" not in sys.modules
    assert sorted(ids(loader(dataset, 2, shuffle=True))) == ALL

    stream = RecordStream("shard-*", FEATURES, shuffle=True)
    lasting, orders = loader(stream, 4, persistent_workers=True), []
    for epoch in (0, 1, 0):
        stream.set_epoch(epoch)
        orders.append(ids(lasting))
    assert orders[0] == orders[2] != orders[1] and sorted(orders[0]) == sorted(orders[1]) == ALL

    try:
        list(loader(RecordStream("shard-2", ["absent"]), 1))
        raise AssertionError("a missing feature was accepted")
    except gfile.errors.InvalidArgumentError as error:
        assert "shard-2; record 0: the feature 'absent' is missing" in error.message


def in_a_rank(rank, uneven, padded):
    """Its streams were made before there was a process group."""
    import torch
    from torch import distributed

    def of_all(value):
        values = [None, None]
        distributed.all_gather_object(values, value)
        return values

    distributed.init_process_group("gloo", f"file://{os.getcwd()}/group", rank=rank, world_size=2)
    # One rank spawns its worker, which costs an import of torch.
    batches = loader(uneven, 1 + rank, "fork" if rank else "spawn", persistent_workers=True)
    orders = []
    for epoch in (0, 1):
        uneven.set_epoch(epoch)
        first, second = of_all(ids(batches))
        assert sorted(first + second) == ALL and len(first) != len(second)
        orders.append(first)
    assert orders[0] != orders[1]

    model, seen = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1)), []
    for batch in loader(padded, 3):
        model(batch["id"].float()[:, None]).sum().backward()
        seen += batch["id"].tolist()
    first, second = of_all(seen)
    assert len(first) == len(second) == padded.count() == 20 and set(first + second) == set(ALL)
    distributed.destroy_process_group()


def main():
    write_shards()
    in_one_process()
    streams = [RecordStream("shard-*", FEATURES, shuffle=True, balance=each) for each in (None, "pad")]
    fork = multiprocessing.get_context("fork")
    ranks = [fork.Process(target=in_a_rank, args=(rank, *streams)) for rank in range(2)]
    for process in ranks:
        process.start()
    for process in ranks:
        process.join()
    assert [process.exitcode for process in ranks] == [0, 0]
    print("loaded")


if __name__ == "__main__":
    main()
