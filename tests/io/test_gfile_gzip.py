"""gzip goes through other libraries than zlib, so these tests hold it to what zlib does."""

import gzip
import json
import random
import struct
import zlib

import pytest

CHOOSE = random.Random(0)
TEXT = "\n".join(
    json.dumps({"row": row, "kind": CHOOSE.choice(["view", "click", "buy"]), "item": CHOOSE.randrange(900)})
    for row in range(25_000)
).encode()
FLOATS = struct.pack("<200000f", *(CHOOSE.gauss(0, 1) for _ in range(200_000)))
NOISE = CHOOSE.randbytes(600_000)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.gz"


def deflater(**options):
    return zlib.compressobj(**{"wbits": 31, "memLevel": 9, **options})


def through_zlib(data, **options):
    stream = deflater(**options)
    return stream.compress(data) + stream.flush()


def framed(gfile, get, records):
    with gfile.TFRecordWriter("ram://framed") as writer:
        for record in records:
            writer.write(record)
    data = get("ram://framed")
    gfile.remove("ram://framed")
    return data


@pytest.mark.parametrize(
    "data",
    [b"", TEXT, FLOATS, NOISE, FLOATS + TEXT + NOISE + TEXT, (NOISE[:300_000] + TEXT[:300_000]) * 9],
    ids=["empty", "text", "floats", "noise", "changing", "alternating"],
)
def test_one_member_that_is_hardly_larger_than_zlibs(gfile, path, data):
    with gfile.open(path, "wb") as file:
        file.write(data)
    stored, stream = path.read_bytes(), zlib.decompressobj(31)
    assert stream.decompress(stored) == data and stream.eof and not stream.unused_data
    # zlib-ng makes this very repetitive text 5.3% larger, and ISA-L alone would do far worse.
    assert len(stored) <= (1.06 if data is TEXT else 1.05) * len(through_zlib(data))
    with gfile.open(path, "wb") as file:
        for at in range(0, len(data), 10_007):
            file.write(data[at : at + 10_007])
    assert path.read_bytes() == stored
    with gfile.open(path, "rb") as file:
        assert file.read() == data


def test_a_flush_anywhere_makes_everything_readable(gfile, path):
    chunk, data, done = (128 << 10) - 1, FLOATS * 2 + TEXT, 0
    with gfile.open(path, "wb") as file:
        for size in (3 * chunk, 0, 1, 2 * chunk - 1, 4 * chunk + 1, 0, 5, 9 * chunk):
            done += file.write(data[done : done + size])
            file.flush()
            assert zlib.decompressobj(31).decompress(path.read_bytes()) == data[:done]
    assert gzip.decompress(path.read_bytes()) == data[:done]


@pytest.mark.parametrize(
    ("ours", "zlibs"),
    [
        ({"compression_level": 6}, {}),
        ({"compression_level": 1}, {"level": 1}),
        ({"mem_level": 4}, {"memLevel": 4}),
        ({"window_bits": 10}, {"wbits": 26}),
        ({"compression_strategy": zlib.Z_RLE}, {"strategy": zlib.Z_RLE}),
    ],
)
def test_an_option_of_zlibs_gives_zlibs_bytes(gfile, get, path, ours, zlibs):
    with gfile.TFRecordWriter(path, gfile.TFRecordOptions("GZIP", **ours)) as writer:
        writer.write(TEXT[:300_000])
    assert path.read_bytes() == through_zlib(framed(gfile, get, [TEXT[:300_000]]), **zlibs)


@pytest.mark.parametrize("flush", [zlib.Z_PARTIAL_FLUSH, zlib.Z_SYNC_FLUSH, zlib.Z_FULL_FLUSH])
@pytest.mark.parametrize("level", [0, 6])
def test_another_writers_flush_ends_quietly(gfile, get, path, flush, level):
    """TensorFlow's is the partial one, which can stop at any bit."""
    choose, stream = random.Random(1), deflater(level=level)
    with open(path, "wb", 0) as file, gfile.tf_record_iterator(path, "GZIP") as reader:
        for count in [0, *choose.choices(range(4), k=150)]:
            records = [TEXT[choose.randrange(9999) :][: choose.choice([0, 9, 3000])] for _ in range(count)]
            file.write(stream.compress(framed(gfile, get, records)) + stream.flush(flush))
            assert list(reader) == records


def test_a_cut_between_records_in_a_long_stream_is_reported(gfile, errors, get, path):
    stream = deflater(memLevel=4)
    stored = stream.compress(framed(gfile, get, [b"%d" % number for number in range(3000)])) + stream.flush()
    quiet = 0
    with open(path, "wb", 0) as file, gfile.tf_record_iterator(path, "GZIP") as reader:
        for at in range(len(stored) - 1):
            file.write(stored[at : at + 1])
            try:
                list(reader)
                quiet += 1
            except errors.DataLossError:
                pass
    assert quiet < 10  # only where a block ends with a record, which is what a flush looks like


def test_headers_with_every_field_arrive_bytewise(gfile, errors, path):
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x05\x00extra" + b"name\0comment\0"
    header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    stored, data = (header + through_zlib(b"a line\n")[10:] + bytes(3)) * 3, b""
    with open(path, "wb", 0) as file, gfile.open(path, "rb") as reader:
        for at in range(len(stored)):
            file.write(stored[at : at + 1])
            try:
                data += reader.readline()
            except errors.DataLossError as error:
                assert "truncated" in error.message
        assert data + reader.read() == b"a line\n" * 3


@pytest.mark.parametrize("good", [10, 20_000, 60_000, 100_000, 700_000])
@pytest.mark.parametrize("buffer_size", [100, None])
def test_all_records_before_a_bad_block_come_first(gfile, errors, get, path, good, buffer_size):
    expected, stream, records = TEXT[:good].splitlines(), deflater(), []
    path.write_bytes(
        stream.compress(framed(gfile, get, expected)) + stream.flush(zlib.Z_SYNC_FLUSH) + b"\x07" * 99
    )
    with pytest.raises(errors.DataLossError, match=r"corrupted gzip stream .* invalid block"):
        records.extend(
            gfile.tf_record_iterator(path, gfile.TFRecordOptions("GZIP", input_buffer_size=buffer_size))
        )
    assert records == expected


@pytest.mark.parametrize("offset", [-1, -5], ids=["length", "crc"])
def test_the_trailer_is_checked(gfile, errors, path, offset):
    stored = bytearray(through_zlib(TEXT))
    stored[offset] ^= 1
    path.write_bytes(stored)
    with gfile.open(path, "rb") as file, pytest.raises(errors.DataLossError, match="incorrect data check"):
        file.read()
