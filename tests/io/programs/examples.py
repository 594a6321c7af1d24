"""Gives TensorFlow and gfile the same Examples: usual ones, oddly written ones, and damaged ones."""

import random

import numpy
import tensorflow as tf
from google.protobuf.message import DecodeError
from mleak import gfile
from wire_format import BYTES, FLOAT, INT64, UNKNOWN, packed, part, unpacked

choose = random.Random(0)
VALUES = {
    BYTES: lambda: choose.randbytes(choose.choice([0, 3, 200])),
    FLOAT: lambda: choose.choice([choose.gauss(0, 9), -0.0, float("inf"), 1e-42]),
    INT64: lambda: choose.choice([0, -1, 2**63 - 1, -(2**63), choose.getrandbits(choose.randrange(1, 63))]),
}


def several(make):
    made = (make() for _ in range(choose.choice([0, 1, 1, 2, 3])))
    return b"".join(each + (choose.choice(UNKNOWN) if choose.random() < 0.2 else b"") for each in made)


def odd_list():
    kind = choose.choice(list(VALUES))

    def run():
        write = unpacked if kind == BYTES else choose.choice([packed, unpacked])
        return write(kind, *(VALUES[kind]() for _ in range(choose.randrange(4))))

    return part(kind, several(run))


def odd_entry():
    # It has no unknown field of its own: protobuf's implementations differ on whether such an entry counts.
    fields = [
        part(1, choose.choice(["a", "b", "é", ""]).encode()) for _ in range(choose.choice([0, 1, 1, 2]))
    ]
    fields += [part(2, several(odd_list)) for _ in range(choose.choice([0, 1, 1, 2]))]
    choose.shuffle(fields)
    return part(1, *fields)


def by_protobuf(record):
    result = {}
    for name, feature in tf.train.Example.FromString(record).features.feature.items():
        kind = feature.WhichOneof("kind")
        values = kind and list(getattr(feature, kind).value)
        dtype = {"float_list": "float32", "int64_list": "int64"}.get(kind)
        result[name] = numpy.array(values, dtype) if dtype else values
    return result


def comparable(features):
    return {
        name: (value.dtype, value.shape, value.tobytes()) if hasattr(value, "dtype") else value
        for name, value in features.items()
    }


def compare_with_protobuf():
    refused = 0
    for _ in range(3000):
        record = several(lambda: part(1, several(odd_entry)))
        assert comparable(gfile.parse_example(record)) == comparable(by_protobuf(record)), record
        cut, outcomes = record[: choose.randrange(len(record) + 1)], []
        for parse, refusal in ((gfile.parse_example, ValueError), (by_protobuf, DecodeError)):
            try:
                outcomes.append(comparable(parse(cut)))
            except refusal:
                outcomes.append(None)
        assert outcomes[0] == outcomes[1], cut
        refused += outcomes[0] is None
    assert refused > 1000


def described_by(module):
    return {
        "matrix": module.FixedLenFeature([2, 2], tf.float32, [[1.0, 2.0], [3.0, 4.0]]),
        "label": module.FixedLenFeature([], tf.int64),
        "name": module.FixedLenFeature([], tf.string, "nobody"),
        "ids": module.VarLenFeature(tf.int64),
    }


def compare_with_the_op():
    accepted = 0
    for _ in range(400):
        example = tf.train.Example()
        for name, kind, count in (
            ("matrix", FLOAT, 4),
            ("label", INT64, 1),
            ("name", BYTES, 1),
            ("ids", INT64, 5),
        ):
            if choose.random() < 0.2:
                continue
            if choose.random() < 0.1:
                kind, count = choose.choice(list(VALUES)), choose.randrange(1, 6)
            field = {BYTES: "bytes_list", FLOAT: "float_list", INT64: "int64_list"}[kind]
            getattr(example.features.feature[name], field).value.extend(VALUES[kind]() for _ in range(count))
        record = example.SerializeToString()
        try:
            ours = comparable(gfile.parse_example(record, described_by(gfile)))
        except tf.errors.InvalidArgumentError:
            ours = None
        try:
            tensors = tf.io.parse_single_example(record, described_by(tf.io))
            theirs = comparable(
                {name: getattr(each, "values", each).numpy() for name, each in tensors.items()}
            )
        except tf.errors.InvalidArgumentError:
            theirs = None
        assert ours == theirs, (example, ours, theirs)
        accepted += ours is not None
    assert 100 < accepted < 350


def read_our_gzip():
    """tf.data reads through other code than the iterator does. Both deflaters have a part in this file."""
    records = [choose.randbytes(9000) for _ in range(100)] + [b"line %d" % number for number in range(40_000)]
    with gfile.TFRecordWriter("mixed.gz", "GZIP") as writer:
        for record in records:
            writer.write(record)
    assert list(next(iter(tf.data.TFRecordDataset("mixed.gz", "GZIP").batch(50_000))).numpy()) == records


compare_with_protobuf()
compare_with_the_op()
read_our_gzip()
print("agreed")
