"""Python's errors of encoding and decoding, under the same names, with the file's path in their text."""

from __future__ import annotations

import builtins
import os

from mleak.gfile import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _typeshed import StrOrBytesPath


class _WithMessage(UnicodeError):
    _no_input: str | bytes
    _message = ""

    def __init__(self, *details: Any) -> None:
        # PyTorch's DataLoader rebuilds the error of a worker from one message.
        if len(details) == 1:
            self._message = details[0]
            details = ("", self._no_input, 0, 0, self._message)
        super().__init__(*details)

    def __str__(self) -> str:
        return self._message or super().__str__()


class UnicodeDecodeError(_WithMessage, builtins.UnicodeDecodeError):
    _no_input = b""


class UnicodeEncodeError(_WithMessage, builtins.UnicodeEncodeError):
    _no_input = ""


def with_path(error: UnicodeError, path: StrOrBytesPath) -> UnicodeError:
    """The same error, reading "PATH; REASON"."""
    message = f"{os.fsdecode(path)}; {error}"
    if not isinstance(error, (builtins.UnicodeDecodeError, builtins.UnicodeEncodeError)):
        return UnicodeError(message)
    kind = UnicodeDecodeError if isinstance(error, builtins.UnicodeDecodeError) else UnicodeEncodeError
    named = kind(error.encoding, error.object, error.start, error.end, error.reason)
    named._message = message
    return named


_native.set_text_error_factory(with_path)
