"""gfile.parse_example."""

from pathlib import Path

import numpy
import pytest
from programs.wire_format import (
    BYTES,
    FLOAT,
    INT64,
    UNKNOWN,
    entry,
    example,
    listed,
    packed,
    part,
    tag,
    unpacked,
)

RECORD = example(
    ids=listed(INT64, 0, -1, 300, -(2**63)),
    score=listed(FLOAT, 0.5),
    words=listed(BYTES, b"a\0", b""),
    unset=b"",
)


def plain(features):
    return {name: value.tolist() if hasattr(value, "tolist") else value for name, value in features.items()}


@pytest.mark.parametrize("holder", [bytes, bytearray, memoryview])
def test_each_kind_of_list(gfile, holder):
    found = gfile.parse_example(holder(RECORD))
    assert plain(found) == {
        "ids": [0, -1, 300, -(2**63)],
        "score": [0.5],
        "words": [b"a\0", b""],
        "unset": None,
    }
    assert (found["ids"].dtype, found["score"].dtype) == (numpy.int64, numpy.float32)
    assert found["ids"].flags.writeable and found["ids"].flags.owndata
    assert gfile.parse_example(b"") == {}


def test_packed_and_unpacked_values_mix_with_unknown_fields(gfile):
    junk = b"".join(UNKNOWN)
    for kind in (FLOAT, INT64):
        values = part(kind, packed(kind, 1, 2), junk, unpacked(kind, 3, 4), packed(kind), packed(kind, 5))
        record = junk + part(1, junk, part(1, junk, part(2, junk, values), part(1, b"x"))) + junk
        assert plain(gfile.parse_example(record)) == {"x": [1, 2, 3, 4, 5]}


def test_duplicates_merge_as_in_protobuf(gfile):
    one, two, text = listed(INT64, 1), listed(INT64, 2), listed(BYTES, b"t")
    record = part(1, entry("again", one), entry("joined", one, two), entry("replaced", one, text, two))
    assert plain(gfile.parse_example(record + example(again=text))) == {
        "again": [b"t"],
        "joined": [1, 2],
        "replaced": [2],
    }


def test_a_description_gives_shapes_and_defaults(gfile):
    features = {
        "ids": gfile.FixedLenFeature([2, 2], numpy.int64),
        "score": gfile.FixedLenFeature([], "float32"),
        "words": gfile.VarLenFeature(bytes),
        "unset": gfile.FixedLenFeature([2], "float32", default_value=7),
        "title": gfile.FixedLenFeature([], "string", "none"),
        "tags": gfile.VarLenFeature("int64"),
    }
    gfile.parse_example(RECORD, features)["unset"][:] = 0  # which must not change the default
    assert plain(gfile.parse_example(RECORD, features)) == {
        "ids": [[0, -1], [300, -(2**63)]],
        "score": 0.5,
        "words": [b"a\0", b""],
        "unset": [7, 7],
        "title": b"none",
        "tags": [],
    }
    assert list(gfile.parse_example(RECORD, ["words", "ids"])) == ["words", "ids"]


def test_a_record_that_does_not_fit_is_explained(gfile, errors):
    for features, reason in [
        (["label"], "'label' is missing"),
        ({"unset": gfile.FixedLenFeature([], "int64")}, "'unset' is missing, and has no default_value"),
        ({"ids": gfile.FixedLenFeature([3], "int64")}, r"'ids' has 4 values, but its shape is \(3,\)"),
        ({"ids": gfile.VarLenFeature("float32")}, "'ids' holds int64, and not float32"),
    ]:
        with pytest.raises(errors.InvalidArgumentError, match=reason):
            gfile.parse_example(RECORD, features)


@pytest.mark.parametrize(
    "record",
    [
        RECORD[:-1],
        b"\0",
        b"plain text",
        tag(1, 2) + b"\xff" * 9 + b"\x01",
        tag(7, 3) * 5000,
        tag(7, 3) + tag(8, 4),
        example(x=part(FLOAT, part(1, b"12345"))),
        example(x=part(INT64, part(1, b"\x01\x80"))),
        example(x=part(INT64, part(1, b"\x80" * 10 + b"\x01"))),
        part(1, part(1, part(1, b"\xff"))),
    ],
    ids=range(10),
)
def test_a_malformed_record_is_refused(gfile, errors, record):
    with pytest.raises(
        errors.InvalidArgumentError, match=r"not a tf\.train\.Example: .*(byte \d+|UTF-8)"
    ) as caught:
        gfile.parse_example(record)
    assert isinstance(caught.value, ValueError)


def test_a_bad_description_is_refused(gfile):
    for reason, attempt in {
        "not 'int32'": lambda: gfile.VarLenFeature("int32"),
        "use VarLenFeature": lambda: gfile.FixedLenFeature([-1], "int64"),
        "singly or as a list": lambda: gfile.FixedLenFeature([2, 2], "bytes"),
        "default_value 0.5": lambda: gfile.FixedLenFeature([], "int64", 0.5),
        r"default_value \[1, 2\]": lambda: gfile.FixedLenFeature([3], "int64", [1, 2]),
        "a list of names": lambda: gfile.parse_example(RECORD, "ids"),
        "needs gfile's FixedLenFeature": lambda: gfile.parse_example(RECORD, {"ids": "int"}),
        "bytes-like": lambda: gfile.parse_example(5),
    }.items():
        with pytest.raises((TypeError, ValueError), match=reason):
            attempt()


@pytest.mark.frameworks
def test_tensorflow_parses_the_same(run_python, python_of):
    assert run_python(python_of("tf2"), Path(__file__).parent / "programs/examples.py") == "agreed\n"
