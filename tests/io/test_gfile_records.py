"""Records and compressed streams, whole and damaged."""

import gzip
import random
import struct
import zlib

import pytest

COMPRESSIONS = ["", "ZLIB", "GZIP", "ZSTD"]
RECORDS = [b"first", b"", b"x" * 100, b"last"]
ABC = bytes.fromhex("0300000000000000b099490e6162636e57f121")
TEXT = b"".join(b"line %d\n" % number for number in range(100_000))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "records"


@pytest.fixture
def stored(gfile, path):
    def write(records, options=None):
        with gfile.TFRecordWriter(path, options) as writer:
            for record in records:
                writer.write(record)
        return path.read_bytes()

    return write


@pytest.fixture
def salvage(gfile, errors, put):
    """Gives the records that some bytes yield, and the message that ends them, if any."""

    def read(data, options=None):
        records = []
        try:
            records.extend(gfile.tf_record_iterator(put("ram://salvaged", data), options))
        except errors.DataLossError as error:
            return records, error.message
        finally:
            gfile.remove("ram://salvaged")
        return records, None

    return read


def header(length):
    data, crc = struct.pack("<Q", length), 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def test_the_stored_format(gfile, stored):
    assert stored(["abc"]) == ABC
    assert stored([b"abc"] * 5, "ZLIB") == zlib.compress(ABC * 5)
    for bits in (8, 15, 31):
        assert gzip.decompress(stored([b"abc"], gfile.TFRecordOptions("GZIP", window_bits=bits))) == ABC


def test_a_zstd_file_from_the_first_release(salvage):
    assert salvage(
        bytes.fromhex("28b52ffd24139900000300000000000000b099490e6162636e57f1212ce38c25"), "ZSTD"
    ) == ([b"abc"], None)


def test_options_reach_zlib(gfile, errors, stored, salvage):
    def size(**options):
        options = gfile.TFRecordOptions(gfile.TFRecordCompressionType.ZLIB, **options)
        data = stored([TEXT[:40_000]] * 2, options)
        assert salvage(data, options) == ([TEXT[:40_000]] * 2, None)
        return len(data)

    assert size(compression_level=6) == size(input_buffer_size=4096, output_buffer_size=9) == size()
    assert size(compression_level=0) > size(compression_strategy=zlib.Z_HUFFMAN_ONLY) > size()
    assert size(window_bits=8) != size() != size(flush_mode=zlib.Z_FULL_FLUSH, input_buffer_size=4096)
    assert size(window_bits=-15) == size() - 6
    for name in ("compression_level", "mem_level", "flush_mode", "compression_method"):
        with pytest.raises(errors.InvalidArgumentError):
            size(**{name: 77})
    for kind in ("BZ2", 5, "gzip"):
        with pytest.raises(ValueError, match="Not a valid compression_type"):
            gfile.TFRecordOptions(kind)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_every_cut_is_reported_after_the_good_records(gfile, stored, salvage, compression):
    data = stored(RECORDS, compression)
    boundaries = {len(stored(RECORDS[:count])) for count in range(len(RECORDS))}
    for size in range(1, len(data)):
        records, message = salvage(data[:size], gfile.TFRecordOptions(compression, strict=True))
        assert records == RECORDS[: len(records)]
        if compression or size not in boundaries:
            assert message.startswith("ram://salvaged; truncated") and "offset" in message
        if not compression:
            assert len(records) == sum(0 < boundary <= size for boundary in boundaries)
        assert salvage(data[:size], compression) == (records, message)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_no_flipped_bit_gives_a_wrong_record(stored, salvage, compression):
    data = stored(RECORDS, compression)
    for offset in range(len(data)):
        damaged = bytearray(data)
        damaged[offset] ^= 1 << offset % 8
        records, message = salvage(damaged, compression)
        assert records == RECORDS[: len(records)]
        assert "offset" in message if message else compression and records == RECORDS


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_late_damage_keeps_the_earlier_records(stored, salvage, compression):
    choose = random.Random(0)
    records = [choose.randbytes(50_000) for _ in range(20)]
    damaged = bytearray(stored(records, compression))
    damaged[-30_000] ^= 1
    for data in (damaged, damaged[:-30_000]):
        good, message = salvage(data, compression)
        assert good == records[: len(good)] and len(good) >= 18
        assert f"record at offset {len(good) * 50_016}" in message


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("large", [False, True])
def test_reading_resumes_as_the_file_grows(gfile, errors, stored, path, compression, large):
    expected = [random.Random(0).randbytes(40_000)] * 3 if large else RECORDS
    data, step, records = stored(expected, compression), 7001 if large else 1, []
    with open(path, "wb", 0) as file, gfile.tf_record_iterator(path, compression) as iterator:
        for offset in range(0, len(data), step):
            file.write(data[offset : offset + step])
            try:
                records.extend(iterator)
            except errors.DataLossError:
                assert offset + step < len(data)
    assert records == expected


@pytest.mark.parametrize("compression", COMPRESSIONS[1:])
def test_strict_wants_the_writer_to_have_closed(gfile, path, salvage, compression):
    with gfile.TFRecordWriter(path, compression) as writer:
        assert salvage(path.read_bytes(), compression) == ([], None)
        assert (
            "never closed" in salvage(path.read_bytes(), gfile.TFRecordOptions(compression, strict=True))[1]
        )
        writer.write(b"one")
        writer.flush()
        records, message = salvage(path.read_bytes(), gfile.TFRecordOptions(compression, strict=True))
    assert records == [b"one"] and "never closed" in message


def test_a_length_is_checked_before_anything_is_allocated(gfile, errors, put, path, stored, salvage):
    assert header(3) == ABC[:12]
    for length, fault in ((2**64 - 1, "over the limit of 1073741824"), (2**30, "truncated record")):
        records, message = salvage(ABC + header(length) + b"data")
        assert records == [b"abc"] and fault in message and "offset 19" in message
    put(path, gzip.compress(header(2**60) + b"data"))
    before = gfile.buffer_memory()
    with gfile.tf_record_iterator(path, gfile.TFRecordOptions("GZIP", max_record_bytes=2**62)) as records:
        with pytest.raises(errors.DataLossError, match="truncated"):
            next(records)
        assert gfile.buffer_memory() - before < 200_000
    data = stored([b"x" * 10, b"x" * 11])
    assert salvage(data, gfile.TFRecordOptions(max_record_bytes=10))[0] == [b"x" * 10]


@pytest.mark.parametrize("compression", ["", "ZSTD"])
def test_a_huge_record(stored, salvage, compression):
    records = [TEXT * 16, b"after"]
    assert salvage(stored(records, compression), compression) == (records, None)


@pytest.mark.parametrize("compression", COMPRESSIONS[1:])
def test_the_wrong_compression_is_named(stored, salvage, compression):
    assert f"read it with the compression {compression}" in salvage(stored(RECORDS, compression))[1]
    assert f"corrupted {compression.lower()} stream" in salvage(stored(RECORDS), compression)[1]


@pytest.mark.parametrize("suffix", [".gz", ".zz", ".zst"])
def test_members_are_joined_and_can_be_sought(gfile, errors, tmp_path, suffix):
    path = tmp_path / f"text{suffix}"
    for part in (TEXT[:1000], b"", TEXT[1000:]):
        with gfile.open(path, "ab", level=1) as file:
            file.write(part)
    with gfile.open(path, "rb") as file:
        assert file.read() == TEXT
        for offset in (900_000, 5, 400_000):
            assert (file.seek(offset), file.read(20)) == (offset, TEXT[offset : offset + 20])
        assert file.seek(-3, 2) == len(TEXT) - 3
    path.write_bytes(path.read_bytes()[:-5000])
    with gfile.open(path, "rb") as file:
        with pytest.raises(errors.DataLossError, match=f"offset {path.stat().st_size}"):
            file.read()
        lines = []
        with pytest.raises(errors.DataLossError):
            lines.extend(file)
    assert TEXT.startswith(b"".join(lines)) and len(lines) > 50_000


def test_zeros_may_follow_gzip_but_nothing_else(salvage):
    assert salvage(gzip.compress(ABC) + bytes(500), "GZIP") == ([b"abc"], None)
    records, message = salvage(gzip.compress(ABC) + b"junk", "GZIP")
    assert records == [b"abc"] and "corrupted gzip" in message


def test_reopen_and_random_access(gfile, errors, stored, path):
    stored([b"one"])
    iterator = gfile.tf_record_iterator(path)
    assert list(iterator) == [b"one"]
    path.unlink()
    stored([b"one", b"two"])
    iterator.reopen()
    assert list(iterator) == [b"two"]
    with gfile.tf_record_random_reader(path) as reader:
        assert (reader.read(19), reader.read(0)) == ((b"two", 38), (b"one", 19))
        with pytest.raises(IndexError):
            reader.read(38)
        with pytest.raises(errors.DataLossError, match="corrupted record"):
            reader.read(1)


def test_a_writer_that_is_closed_or_abandoned(gfile, errors, stored, path):
    old = stored([b"old"])
    with pytest.raises(KeyError), gfile.TFRecordWriter(path, atomic=True) as writer:
        writer.write(b"new")
        raise KeyError
    assert path.read_bytes() == old
    for use in (writer.flush, lambda: writer.write(b"")):
        with pytest.raises(errors.FailedPreconditionError, match="closed"):
            use()
