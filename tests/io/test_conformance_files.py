"""What every file system does with content. The tests reach files through gfile alone, below `root`."""

import contextlib
import io
import json
import pickle
import random
import zipfile

import pytest

DATA = random.Random(0).randbytes(700_000)
COMPRESSIONS = ["", "ZLIB", "GZIP", "ZSTD"]


@pytest.mark.parametrize("size", [0, 1, 16384, 16385, 262144, len(DATA)])
def test_what_is_written_is_read(gfile, root, put, size):
    with gfile.GFile(put(f"{root}/file", DATA[:size]), "rb") as file:
        assert (file.size(), file.read(), file.tell(), file.read(1)) == (size, DATA[:size], size, b"")


def test_reads_and_seeks_agree_with_a_model(gfile, root, put):
    choose, model = random.Random(1), io.BytesIO(DATA)
    with gfile.GFile(put(f"{root}/file", DATA), "rb") as file:
        for _ in range(60):
            offset, size = choose.randrange(len(DATA)), choose.choice([0, 1, 100, 20_000, 300_000, 1 << 40])
            for each in (file, model) if choose.random() < 0.5 else ():
                each.seek(offset)
            assert (file.read(size), file.readline(), file.tell()) == (
                model.read(size),
                model.readline(),
                model.tell(),
            )


def test_opening_is_lazy(gfile, errors, root):
    file = gfile.GFile(f"{root}/missing")
    with pytest.raises(errors.NotFoundError, match="missing"):
        file.read()
    with pytest.raises(errors.NotFoundError):
        gfile.tf_record_iterator(f"{root}/missing")
    with pytest.raises(FileNotFoundError):
        gfile.open(f"{root}/missing", "rb")


def test_w_empties_the_file_even_if_nothing_is_written(gfile, root, put, get):
    for path in (put(f"{root}/old", b"old"), f"{root}/new"):
        gfile.GFile(path, "w").close()
        assert get(path) == b""


@pytest.mark.parametrize("mode", ["w", "wb", "w+"])
@pytest.mark.parametrize("manager", [lambda file: file, contextlib.closing], ids=["with", "finally"])
def test_a_failure_before_the_first_write_changes_nothing(gfile, root, put, get, mode, manager):
    mistakes = [
        lambda file: file.write(json.dumps({"step": object()})),
        lambda file: file.writelines(json.dumps(row) for row in [object()]),
        lambda file: file.write(None),
        lambda file: file.write("\ud800"),
        lambda file: file.write(memoryview(b"strided")[::2]),
    ]
    old = put(f"{root}/old", b"old")
    for mistake in mistakes:
        for path in (old, f"{root}/new"):
            failure = pytest.raises((TypeError, UnicodeEncodeError, BufferError))
            with failure, manager(gfile.GFile(path, mode)) as file:
                file.flush()
                mistake(file)
            file.close()
    assert (get(old), gfile.listdir(root)) == (b"old", ["old"])


def test_a_handler_can_make_an_empty_file(gfile, errors, root, get):
    try:
        gfile.stat(f"{root}/marker")
    except errors.NotFoundError:
        gfile.GFile(f"{root}/marker", "w").close()
    assert get(f"{root}/marker") == b""


def test_what_was_written_before_a_failure_is_stored(gfile, root, put, get):
    with pytest.raises(KeyError), gfile.GFile(put(f"{root}/log", b"old"), "w") as file:
        file.write("new")
        raise KeyError
    assert get(f"{root}/log") == b"new"


def test_append(gfile, root, get):
    for text, end in (("one", 3), ("two", 6)):
        with gfile.GFile(f"{root}/log", "a") as file:
            file.write(text)
            assert file.tell() == end
    assert get(f"{root}/log") == b"onetwo"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(("opener", "name"), [("GFile", "table"), ("open", "table"), ("open", "table.gz")])
@pytest.mark.parametrize("first_mode", ["w", "a"])
def test_a_file_gets_one_byte_order_mark(gfile, root, encoding, opener, name, first_mode):
    for mode in (first_mode, "a"):
        with getattr(gfile, opener)(f"{root}/{name}", mode, encoding=encoding) as file:
            assert (file.write("id\n"), file.write("Zoë\n")) == (3, 4)
    with gfile.open(f"{root}/{name}", "rb") as file:
        assert file.read() == ("id\nZoë\n" * 2).encode(encoding)


def test_the_wrappers_of_io_take_a_gfile(gfile, root):
    with io.BufferedWriter(gfile.GFile(f"{root}/file", "wb")) as file:
        file.write(DATA[:10])
        file.write(DATA[10:])
    with io.BufferedReader(gfile.GFile(f"{root}/file", "rb")) as file:
        assert (file.seek(-5, io.SEEK_END), file.read(5)) == (len(DATA) - 5, DATA[-5:])
        assert (file.seek(0), file.read(len(DATA))) == (0, DATA)


def test_a_dropped_file_is_kept(gfile, root, get):
    gfile.GFile(f"{root}/file", "w").write("kept")
    assert get(f"{root}/file") == b"kept"


def test_use_after_close_opens_again_and_loses_nothing(gfile, root):
    with gfile.GFile(f"{root}/file", "w+") as file:
        file.write("one")
    assert (file.closed, file.read()) == (True, "one")
    file.write("two")
    file.close()
    assert file.read() == "onetwo"


def test_seek_refuses_to_leave_the_file(gfile, errors, root, put):
    with gfile.GFile(put(f"{root}/file", b"0123456789")) as file:
        file.seek(-3, 2)
        file.seek(1, 1)
        for arguments in ((-1,), (0, 3)):
            with pytest.raises(errors.InvalidArgumentError):
                file.seek(*arguments)
        assert file.read(1) == "8"
        with pytest.raises(errors.OutOfRangeError):
            file.seek(11)
        assert file.tell() == 10


def test_positional_read(gfile, root, put):
    with gfile.open(put(f"{root}/file", DATA), "rb") as file:
        assert file.pread(10, 500_000) == DATA[500_000:500_010]
        assert file.pread(10, len(DATA) - 2) == DATA[-2:]
        assert (file.pread(10, len(DATA) + 5), file.tell()) == (b"", 0)


@pytest.mark.parametrize("mode", ["w", "wb"])
def test_atomic_replace(gfile, root, put, get, mode):
    path, new = put(f"{root}/checkpoint", b"old"), "new" * 200_000
    content = new.encode() if "b" in mode else new
    with pytest.raises(KeyError), gfile.open(path, mode, atomic=True) as file:
        file.write(content)
        file.flush()
        raise KeyError
    with pytest.warns(RuntimeWarning, match="never closed"):
        gfile.open(path, mode, atomic=True).write(content)
    with gfile.open(path, mode, atomic=True) as file:
        file.write(content)
        file.flush()
        assert get(path) == b"old"
    assert (get(path), gfile.listdir(root)) == (new.encode(), ["checkpoint"])


@pytest.mark.parametrize("atomic", [False, True])
def test_exclusive_creation(gfile, errors, root, get, atomic):
    with gfile.open(f"{root}/file", "x", atomic=atomic) as file:
        file.write("first")
    with pytest.raises(errors.AlreadyExistsError), gfile.open(f"{root}/file", "x", atomic=atomic) as file:
        file.write("second")
    assert get(f"{root}/file") == b"first"


@pytest.mark.parametrize("suffix", ["", ".gz", ".zz", ".zst"])
def test_pickle_and_zipfile(gfile, root, suffix):
    with gfile.open(f"{root}/pickle{suffix}", "wb") as file:
        pickle.dump({"data": DATA}, file, protocol=5)
    with gfile.open(f"{root}/pickle{suffix}", "rb") as file:
        assert pickle.load(file) == {"data": DATA}
    with gfile.open(f"{root}/zip{suffix}", "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a", DATA)
        archive.writestr("b", "text")
    with gfile.open(f"{root}/zip{suffix}", "rb") as file, zipfile.ZipFile(file) as archive:
        assert (archive.read("b"), archive.read("a")) == (b"text", DATA)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_records(gfile, root, compression):
    records = [b"", b"a", DATA, *(DATA[:size] for size in range(0, 3000, 37))]
    with gfile.TFRecordWriter(f"{root}/records", compression) as writer:
        for record in records:
            writer.write(record)
    assert list(gfile.tf_record_iterator(f"{root}/records", compression)) == records


# The rest change a file in place, or read one that is still being written.


def test_update_in_place(gfile, root, put, get):
    with gfile.GFile(put(f"{root}/file", b"0123456789"), "r+") as file:
        file.write("ab")
        assert file.read(4) == "ab23"
        file.seek(8)
        file.write("xyz")
        assert file.tell() == 11
        assert file.read() == "xyz"
    with gfile.GFile(f"{root}/file", "w") as file:
        file.write("0000")
        file.seek(1)
        file.write("1")
    assert get(f"{root}/file") == b"0100"


def test_truncate(gfile, errors, root, put, get):
    path = put(f"{root}/file", b"0123456789")
    with pytest.raises(errors.PermissionDeniedError):
        gfile.GFile(path).truncate(0)
    with pytest.raises(errors.InvalidArgumentError), gfile.GFile(path, "w") as file:
        file.truncate(-1)
    with gfile.GFile(path, "a+") as file:
        assert file.truncate() == 10
    with gfile.GFile(path, "r+b") as file:
        assert (file.read(2), file.truncate(8), file.tell(), file.read()) == (b"01", 8, 2, b"234567")
        assert (file.seek(1), file.read(5), file.truncate()) == (1, b"12345", 6)
    assert get(path) == b"012345"
    with gfile.GFile(path, "r+") as file:
        assert (file.write("éa"), file.truncate()) == (2, 3)
    assert get(path) == "éa".encode()


def test_w_plus_never_reads_old_content(gfile, root, put):
    for path in (put(f"{root}/old", b"old"), f"{root}/new"):
        with gfile.GFile(path, "w+") as file:
            assert file.read() == ""
            file.write("new")
            assert file.read() == "new"


@pytest.mark.parametrize("mode", ["r+b", "w+b", "a+b"])
def test_open_for_update_agrees_with_the_built_in(gfile, root, put, get, tmp_path_factory, mode):
    choose, twin = random.Random(mode), put(tmp_path_factory.mktemp("twin") / "file", DATA[:50_000])
    with gfile.open(put(f"{root}/file", DATA[:50_000]), mode) as ours, open(twin, mode, 0) as theirs:
        for _ in range(400):
            size = choose.choice([1, 50, 5000, 20_000, 300_000])
            name = choose.choice(["read", "read", "write", "write", "seek", "seek", "truncate"])
            argument = DATA[size : 2 * size] if name == "write" else choose.randrange(size)
            assert getattr(ours, name)(argument) == getattr(theirs, name)(argument)
            assert ours.tell() == theirs.tell()
    assert get(f"{root}/file") == twin.read_bytes()


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_records_are_readable_once_flushed(gfile, root, compression):
    with gfile.TFRecordWriter(f"{root}/events", compression) as writer:
        records = gfile.tf_record_iterator(f"{root}/events", compression)
        for record in (b"one", DATA, b"three"):
            assert list(records) == []
            writer.write(record)
            writer.flush()
            assert list(records) == [record]
    assert list(records) == []


def test_a_file_opened_for_random_reads(gfile, errors, root, put):
    native = gfile._native
    file = native.File(put(f"{root}/file", b"0123456789"), native.READ | native.RANDOM)
    assert (file.read_at(3, 8), file.read(4), file.size()) == (b"89", b"0123", 10)
    with pytest.raises(errors.InvalidArgumentError, match="MLEAK_IO_READ alone"):
        native.File(f"{root}/file", native.REPLACE | native.RANDOM)
