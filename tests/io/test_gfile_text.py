"""Modes, text, and files as people save them."""

import codecs
import functools
import io
import operator
import pickle
import re
import sys

import pytest


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


@pytest.mark.parametrize("mode", ["rt", "wt", "x", "", "rw"])
def test_bad_modes(gfile, errors, path, mode):
    with pytest.raises(errors.InvalidArgumentError, match="mode is not"):
        gfile.GFile(path, mode)


def test_wrong_direction_and_arguments(gfile, errors, put, path):
    put(path, b"kept")
    with pytest.raises(errors.PermissionDeniedError, match="isn't open for writing"):
        gfile.GFile(path).write("x")
    with pytest.raises(errors.PermissionDeniedError, match="isn't open for reading"):
        gfile.GFile(path, "w").read()
    with pytest.raises(errors.InvalidArgumentError):
        gfile.GFile(path).read(-2)
    with pytest.raises(TypeError):
        gfile.GFile(path).seek(offset=0, position=0)
    with pytest.raises(TypeError):
        gfile.GFile(path, "a").write(3)
    assert path.read_bytes() == b"kept"


def test_only_text_lines_lose_the_cr_of_crlf(gfile, put, path):
    put(path, "\ufeffé\r\n\r\nlone\rcr\n\r\r\nlast\r".encode())
    assert list(gfile.GFile(path)) == ["\ufeffé\n", "\n", "lone\rcr\n", "\r\n", "last\r"]
    assert gfile.GFile(path, "rb").readlines() == io.BytesIO(path.read_bytes()).readlines()
    assert gfile.GFile(path).read() == path.read_bytes().decode()


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "gb18030"])
@pytest.mark.parametrize("method", ["read", "readline"])
def test_a_character_is_never_split(gfile, path, encoding, method):
    text = "a今日は" + ("" if encoding == "cp932" else "😀é")
    with gfile.GFile(path, "w", encoding) as file:
        file.write(text)
    assert path.read_bytes() == text.encode(encoding)
    with gfile.GFile(path, "r", encoding) as file:
        assert list(iter(lambda: getattr(file, method)(1), "")) == list(text)
    assert list(gfile.GFile(path, "r", encoding)) == [text]


def test_readline_with_a_size(gfile, put, path):
    with gfile.GFile(put(path, b"abc\r\nde\n")) as file:
        assert [file.readline(size) for size in (0, 2, 2, 100, 1)] == ["", "ab", "c\n", "de\n", ""]


# In UTF-16 and UTF-32, each of these characters holds the byte of LF or of CR.
TRICKY = "上ਊ\u010a\u0d0a😊"


@pytest.mark.parametrize(
    ("encoding", "saved", "word"),
    [
        ("utf-16", ("utf-16-le", "\ufeff"), TRICKY),
        ("utf-16", ("utf-16-be", "\ufeff"), TRICKY),
        ("utf-16", (f"utf-16-{sys.byteorder[0]}e", ""), TRICKY),
        ("utf-16-be", ("utf-16-be", ""), TRICKY),
        ("utf-32", ("utf-32-le", "\ufeff"), TRICKY),
        ("utf-32", ("utf-32-be", "\ufeff"), TRICKY),
        ("utf-8-sig", ("utf-8", "\ufeff"), "é\ufeff"),
        ("utf-8-sig", ("utf-8", ""), "é\ufeff"),
        ("UTF8", ("utf-8", ""), TRICKY),
        ("iso2022_jp", ("iso2022_jp", ""), "今日は"),
        ("cp1252", ("cp1252", ""), "Zoë€"),
    ],
)
def test_every_way_of_reading_gives_the_same_text(gfile, put, path, encoding, saved, word):
    text, lines = f"{word}\r\n\n{word[::-1]}\na\r", [f"{word}\n", "\n", f"{word[::-1]}\n", "a\r"]
    put(path, (saved[1] + text).encode(saved[0]))
    file = gfile.GFile(path, encoding=encoding)
    assert list(file) == lines
    for size in (-1, 1, 2, 3, 7):
        file.seek(0)
        assert "".join(iter(functools.partial(file.read, size), "")) == text
        file.seek(0)
        pieces = list(iter(functools.partial(file.readline, size), ""))
        assert "".join(pieces) == "".join(lines) and not any("\n" in piece[:-1] for piece in pieces)
    file.close()
    offsets = [file.tell() for _ in file][:-1]
    for offset, line in zip(offsets, lines[1:]):
        with gfile.GFile(path, encoding=encoding) as other:
            other.seek(offset)
            assert other.readline() == line
    file.close()
    assert pickle.loads(pickle.dumps(file)).readlines() == lines


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_mark_is_written_only_at_the_start(gfile, path, encoding):
    with gfile.GFile(path, "w+", encoding) as file:
        file.write("one\n")
        file.seek(0)
        file.write("ONE\n")
        assert file.readline() == "ONE\n"
    file.write("two\n")
    file.close()
    with gfile.GFile(path, "a", encoding) as file:
        file.seek(0)
        file.write("three\n")
        file.flush()
        assert path.read_bytes() == "ONE\ntwo\nthree\n".encode(encoding)
        file.truncate(0)
        file.write("anew")
    assert path.read_bytes() == "anew".encode(encoding)


@pytest.mark.parametrize(("encoding", "text"), [("iso2022_jp", "今日"), ("euc_jis_2004", "か")])
def test_an_encoder_holds_nothing_back_from_a_dropped_file(gfile, path, encoding, text):
    gfile.GFile(path, "w", encoding).write(text)
    assert path.read_bytes() == text.encode(encoding)


def test_an_unknown_encoding_loses_nothing(gfile, put, path):
    with pytest.raises(LookupError, match="none"), gfile.GFile(put(path, b"kept"), "w", "none") as file:
        file.write("new")
    assert path.read_bytes() == b"kept"


def test_lines_in_ebcdic_are_refused(gfile, errors, put, path):
    put(path, "a\nb\n".encode("cp037"))
    with pytest.raises(errors.UnimplementedError, match=r"use gfile\.open"):
        gfile.GFile(path, encoding="cp037").readline()
    assert (
        gfile.GFile(path, encoding="cp037").read() == "".join(gfile.open(path, encoding="cp037")) == "a\nb\n"
    )


@pytest.mark.parametrize("opener", ["GFile", "open"])
@pytest.mark.parametrize(
    ("encoding", "data"),
    [("utf-8", b"\xff\r\n"), ("utf-8", b"cut \xe4"), ("ascii", b"\xe9\n"), ("utf-16", b"\xff\xfea\0b")],
)
def test_text_is_strict_and_its_errors_name_the_file(gfile, put, path, opener, encoding, data):
    put(path, data)
    for use in (
        list,
        *(operator.methodcaller(name, size) for name in ("read", "readline") for size in (-1, 9)),
    ):
        with pytest.raises(UnicodeDecodeError, match=f"^{re.escape(str(path))}; .*can't decode") as caught:
            use(getattr(gfile, opener)(path, encoding=encoding))
        assert caught.value.object[caught.value.start] in b"\xff\xe4\xe9b"
    writer = getattr(gfile, opener)(path, "w", encoding=encoding)
    with writer, pytest.raises(UnicodeEncodeError, match=f"^{re.escape(str(path))}; .*can't encode"):
        writer.write("\ud800")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_bad_line_can_be_skipped(gfile, put, path, encoding):
    put(path, ("\udc00bad\ngood\n" * 2).encode(encoding, "surrogatepass"))
    with gfile.GFile(path, "r", encoding) as file:
        for _ in range(2):
            with pytest.raises(UnicodeDecodeError):
                file.readline()
            assert file.readline() == "good\n"


def test_the_limit_counts_a_whole_line_of_utf16(gfile, errors, put, path):
    with gfile.GFile(
        put(path, ("a\n" + "上" * 600).encode("utf-16")), "r", "utf-16", max_line_bytes=1000
    ) as file:
        assert file.readline() == "a\n"
        with pytest.raises(errors.ResourceExhaustedError, match=r"offset 6 .* limit of 1000"):
            file.readline()
        assert file.read() == "上" * 600


def test_a_line_has_a_limit(gfile, errors, put, path):
    put(path, b"short\n" + b"x" * 1_000_000)
    assert len(list(gfile.GFile(path))[1]) == 1_000_000
    with gfile.GFile(path, max_line_bytes=1000) as file:
        assert file.readline() == "short\n"
        with pytest.raises(errors.ResourceExhaustedError, match=r"offset 6 .* limit of 1000"):
            file.readline()


def test_the_limit_holds_for_a_line_that_is_buffered(gfile, errors, put, path):
    with gfile.GFile(put(path, b"a\nfits\nlonger\n"), "rb", max_line_bytes=5) as file:
        assert (next(file), next(file)) == (b"a\n", b"fits\n")
        for read in (file.__next__, file.readline, lambda: file.readline(6)):
            with pytest.raises(errors.ResourceExhaustedError, match="offset 7"):
                read()
        assert (file.readline(5), file.readline(0), next(file)) == (b"longe", b"", b"r\n")


def test_buffers_in_and_out(gfile, path):
    with gfile.GFile(path, "bw") as file:
        file.writelines(["a", b"b", bytearray(b"c"), memoryview(b"de")])
    buffer = bytearray(3)
    with gfile.GFile(path, "rb") as file:
        assert (file.readinto(buffer), buffer, file.read(None)) == (3, b"abc", b"de")
        assert (file.name, file.mode, file.readable(), file.writable()) == (path, "rb", True, False)
        assert iter(file) is file


def test_a_file_that_appends_is_truncated_where_it_was_sought(gfile, put, path):
    with gfile.GFile(put(path, b"0123456789"), "a+") as file:
        assert (file.seek(4), file.truncate(), file.write(b"ab"), file.truncate()) == (4, 4, 2, 6)
    assert path.read_bytes() == b"0123ab"


def test_a_subclass_iterates_through_its_own_readline(gfile, put, path):
    class Shouting(gfile.GFile):
        def readline(self):
            return super().readline().upper()

    assert list(Shouting(put(path, b"a\nb"))) == ["A\n", "B"]


def test_an_unopened_file_can_be_pickled(gfile, put, path):
    file = gfile.GFile(put(path, b"\xe9"), "r", "latin-1")
    assert pickle.loads(pickle.dumps(file)).read() == file.read() == "é"
    with pytest.raises(TypeError, match="while it is open"):
        pickle.dumps(file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["a.csv", "A.CSV.GZ", "a.csv.bz2"])
def test_open_reads_text_however_it_was_saved(gfile, tmp_path, encoding, ending, name):
    with gfile.open(tmp_path / name, "wb") as file:
        file.write(f"naïve,1{ending}b,2".encode(encoding))
    with gfile.open(tmp_path / name) as file:
        assert list(file) == ["naïve,1\n", "b,2"]


@pytest.mark.skipif(sys.version_info < (3, 10), reason="Python 3.10 added this encoding")
def test_open_takes_the_encoding_of_the_locale(gfile, tmp_path):
    with gfile.open(tmp_path / "a.gz", "w", encoding="locale") as file:
        file.write("plain")
    assert gfile.open(tmp_path / "a.gz", "rb").read() == b"plain"


def test_open_gives_io_objects(gfile, errors, path):
    with gfile.open(path, "wt", newline="\r\n") as file:
        assert isinstance(file, io.TextIOBase) and isinstance(file.buffer, io.BufferedIOBase)
        assert (file.write("é\n"), file.name, file.mode) == (2, str(path), "wt")
        with pytest.raises(io.UnsupportedOperation):
            file.buffer.read()
    assert path.read_bytes() == "é\r\n".encode()
    with gfile.open(path, "rb") as file:
        assert (file.peek()[:1], file.read1(2), file.readlines()) == (b"\xc3", b"\xc3\xa9", [b"\r\n"])
        with pytest.raises(OSError):
            file.seek(-100, io.SEEK_END)
    with pytest.raises(ValueError, match="closed file"):
        file.read()
    with pytest.raises(IsADirectoryError) as caught:
        gfile.open(path.parent)
    assert isinstance(caught.value, errors.FailedPreconditionError)


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "wr"},
        {"mode": "wbt"},
        {"compression": "rar"},
        {"compression": "bz2", "level": 0},
        {"compression": "xz", "level": 10},
        {"mode": "w+", "compression": "xz"},
        {"encoding": "none"},
        {"newline": "x"},
        {"compression": "gzip", "level": 99},
        {"mode": "w+", "compression": "zstd"},
        {"mode": "a", "atomic": True},
    ],
)
def test_bad_options_to_open_lose_nothing(gfile, put, path, options):
    with pytest.raises((ValueError, LookupError, OSError)):
        gfile.open(put(path, codecs.BOM_UTF8), **{"mode": "w", **options})
    assert path.read_bytes() == codecs.BOM_UTF8


def test_errors_are_those_of_tensorflow(gfile, errors, path):
    with pytest.raises(errors.OpError) as caught:
        gfile.stat(path)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert type(error) is errors.NotFoundError and not isinstance(error, OSError)
        assert (error.message, error.error_code) == (f"{path}; No such file or directory", errors.NOT_FOUND)
    with pytest.raises(OSError) as caught:
        gfile.open(path)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), FileNotFoundError)
    assert str(pickle.loads(pickle.dumps(errors.DataLossError(None, None, "mine")))) == "mine"


def test_the_older_names(gfile, tmp_path):
    from mleak.gfile import file_io

    gfile.MakeDirs(dirname=tmp_path / "a/b")
    file_io.atomic_write_string_to_file(tmp_path / "a/one", "123456789")
    gfile.Copy(oldpath=tmp_path / "a/one", newpath=tmp_path / "a/two")
    gfile.Rename(oldname=tmp_path / "a/two", newname=tmp_path / "a/b/two")
    assert file_io.filecmp(tmp_path / "a/one", tmp_path / "a/b/two")
    assert file_io.file_crc32(tmp_path / "a/one") == "0xcbf43926"
    assert gfile.FastGFile(gfile.Glob(filename=tmp_path / "*/*/t*")[0]).read() == "123456789"
    assert [files for _, _, files in gfile.Walk(tmp_path, in_order=False)] == [["two"], ["one"], []]
    gfile.DeleteRecursively(dirname=tmp_path / "a")
    assert gfile.ListDirectory(dirname=tmp_path) == []
