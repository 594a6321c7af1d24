"""GFile's text. io.TextIOWrapper cannot serve, since GFile counts bytes and takes bytes in any mode."""

from __future__ import annotations

import _thread
import codecs
import os

from mleak.gfile import errors
from mleak.gfile._text_errors import with_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _typeshed import StrOrBytesPath

    from mleak.gfile._native import File

_Utf8Decoder = codecs.getincrementaldecoder("utf-8")


def encode(text: str, encoding: str) -> tuple[bytes, bytes]:
    """The byte order mark that a file starts with, if the encoding has one, and the text without it."""
    encoder = codecs.getincrementalencoder(encoding)()
    # Each text is final, since a file that is dropped unclosed gets no last call.
    return encoder.encode(""), encoder.encode(text, final=True)


class TextReader:
    """Reads UTF-8, in which no character depends on those before it. So threads need no lock."""

    def __init__(self, file: File, path: StrOrBytesPath) -> None:
        self._file, self._path = file, path

    def _decode(self, decoder: codecs.IncrementalDecoder, data: bytes, is_all: bool = False) -> str:
        """Reads on to the end of a character that `data` cuts, or past a mark to the first character."""
        try:
            text = decoder.decode(data, final=is_all)
            while data and not is_all and (decoder.getstate()[0] or not text):
                data = self._file.read(1)
                text += decoder.decode(data, final=not data)
        except UnicodeError as error:
            raise with_path(error, self._path) from None
        return text

    def read(self, size: int) -> str:
        return self._decode(_Utf8Decoder(), self._file.read(size), is_all=size < 0)

    def read_line(self, size: int) -> str:
        if size < 0:
            return next(self._file, "")
        data = self._file.read_line(size)
        if data.endswith(b"\r") and self._file.peek(1).startswith(b"\n"):
            data += self._file.read(1)
        return self._decode(_Utf8Decoder(), data).replace("\r\n", "\n")


class EncodedReader(TextReader):
    """Reads any other encoding, with one decoder that keeps the byte order or shift state between calls."""

    def __init__(self, file: File, path: StrOrBytesPath, encoding: str, limit: int) -> None:
        super().__init__(file, path)
        self._encoding, self._limit = encoding, limit
        self._mark, self._newline = encode("\n", encoding)
        self._decoder = codecs.getincrementaldecoder(encoding)()
        self._decoded_to = 0
        self._lock = _thread.RLock()

    def _follow_position(self) -> int:
        """Starts the decoder anew if the file has moved, in the byte order that the file starts with."""
        position = self._file.tell()
        if position and position == self._decoded_to:
            return position
        self._decoder.reset()
        if size := len(self._mark):
            start = self._file.read_at(size, 0) if position else self._file.peek(size)[:size]
            if start not in (self._mark, self._mark[::-1]):
                self._decoder.decode(self._mark)  # the machine's order, as for bytes.decode
            elif position:
                self._decoder.decode(start)
        return position

    def _continue(self, data: bytes, is_all: bool = False) -> str:
        try:
            text = self._decode(self._decoder, data, is_all)
        except UnicodeError:
            # A program may skip a bad line, so the next must not start inside a unit of UTF-16 or UTF-32.
            self._file.read(-self._file.tell() % len(self._newline))
            self._decoded_to = 0
            raise
        self._decoded_to = self._file.tell()
        return text

    def _error(self, code: int, reason: str) -> errors.OpError:
        return errors._from_library(code, f"{os.fsdecode(self._path)}; {reason}")

    def read(self, size: int) -> str:
        with self._lock:
            self._follow_position()
            return self._continue(self._file.read(size), is_all=size < 0)

    def read_line(self, size: int) -> str:
        if b"\n" not in self._newline:
            raise self._error(errors.UNIMPLEMENTED, f"use gfile.open to read lines in {self._encoding}")
        with self._lock:
            start = self._follow_position()
            try:
                return self._gather_line(start, size).replace("\r\n", "\n")
            except (errors.OpError, KeyboardInterrupt):
                if self._file.seekable():
                    self._file.seek(start)  # so that another try gets the whole line
                raise

    def _gather_line(self, start: int, size: int) -> str:
        """It may take several reads, since in UTF-16 and UTF-32 other characters hold the byte of LF too."""
        pieces = [""]
        while not pieces[-1].endswith("\n"):
            data = self._file.read_line(size if size < 0 else max(start + size - self._file.tell(), 0))
            if not data:
                break
            pieces.append(self._continue(data))
            if self._decoded_to - start > self._limit:
                reason = f"the line at offset {start} is longer than the limit of {self._limit} bytes"
                raise self._error(errors.RESOURCE_EXHAUSTED, reason)
        if pieces[-1].endswith("\r") and self._next_is_newline():
            pieces.append(self._continue(self._file.read(len(self._newline))))
        return "".join(pieces)

    def _next_is_newline(self) -> bool:
        state, size = self._decoder.getstate(), len(self._newline)
        try:
            return self._decoder.decode(self._file.peek(size)[:size]) == "\n"
        except UnicodeError:
            return False  # it belongs to the next line
        finally:
            self._decoder.setstate(state)

    def __next__(self) -> str:
        if line := self.read_line(-1):
            return line
        raise StopIteration
