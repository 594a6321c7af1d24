"""Epoch after epoch of both data sets, with errors and abandoned passes, for mleak to watch."""

import contextlib
import itertools
import pickle

import mleak
from mleak import gfile
from mleak.gfile.datasets import RecordDataset, RecordStream
from wire_format import BYTES, FLOAT, INT64, example, listed

RECORD = example(ids=listed(INT64, 1, 300), weights=listed(FLOAT, 0.5), words=listed(BYTES, b"two", b"words"))
FEATURES = {"ids": gfile.FixedLenFeature([2, 1], "int64"), "absent": gfile.VarLenFeature("float32")}

for kind, shard in itertools.product(["", "GZIP"], range(5)):
    with gfile.TFRecordWriter(f"data{kind}-{shard}", kind) as writer:
        for _ in range(10):
            writer.write(RECORD)

stream, total = RecordStream("dataGZIP-*", FEATURES, compression="GZIP", shuffle=True, shuffle_buffer=4), 0
for epoch in range(60):
    stream.set_epoch(epoch)
    dataset = pickle.loads(pickle.dumps(RecordDataset("data-*", index="index", max_open_files=2)))
    total += len([*stream, *dataset, next(iter(stream))])
    for size in range(len(RECORD)):
        with contextlib.suppress(ValueError):
            gfile.parse_example(RECORD[:size] + b"\xff" + RECORD[size + 1 :])
    mleak.step()
print(total)
