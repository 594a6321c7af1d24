"""The exceptions of `tf.errors`, under the same names.

Once TensorFlow has been imported, what gfile raises is also an instance of TensorFlow's class of that name.
"""

from __future__ import annotations

import copyreg
import errno
import io
import sys

from mleak.gfile import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16

_ABSENT = object()


class OpError(Exception):
    """The base of the others. As in TensorFlow, it is not an OSError.

    A message alone makes one too, which is how PyTorch's DataLoader rebuilds the error of a worker.
    """

    _code = UNKNOWN
    _builtin: type | None = None  # the built-in exception that it also is

    def __init__(
        self,
        node_def: object = None,
        op: object = _ABSENT,
        message: str = "",
        error_code: int | None = None,
        *payloads: object,
    ) -> None:
        if op is _ABSENT:
            node_def, op, message = None, None, message or str(node_def or "")
            # The worker may have lacked TensorFlow, while this process catches TensorFlow's classes.
            if type(self) in _combinations.values():
                self.__class__ = _class_of(self._code, self._builtin)
        Exception.__init__(self, message)
        # TensorFlow's base class has read-only properties over these names.
        self._node_def, self._op, self._message = node_def, op, message
        self._error_code = error_code if isinstance(error_code, int) else self._code
        self._experimental_payloads: dict[str, bytes] = {}

    @property
    def node_def(self) -> object:
        return self._node_def

    @property
    def op(self) -> object:
        return self._op

    @property
    def message(self) -> str:
        return self._message

    @property
    def error_code(self) -> int:
        return self._error_code

    @property
    def experimental_payloads(self) -> dict[str, bytes]:
        return self._experimental_payloads

    def __str__(self) -> str:
        return self._message

    def __reduce__(self) -> tuple[object, ...]:
        # A class that was put together here is put together again where the exception arrives.
        if origin := self.__dict__.get("_origin"):
            return _from_library, origin, self.__dict__
        return type(self), (self._node_def, self._op, self._message), self.__dict__


class CancelledError(OpError):
    """The operation was interrupted."""

    _code = CANCELLED


class UnknownError(OpError):
    """A failure with no class of its own, such as a bad disk."""

    _code = UNKNOWN


class InvalidArgumentError(OpError):
    """A bad mode, offset, option or name."""

    _code = INVALID_ARGUMENT


class DeadlineExceededError(OpError):
    """The operation timed out."""

    _code = DEADLINE_EXCEEDED


class NotFoundError(OpError):
    """The path, or its parent, is missing."""

    _code = NOT_FOUND


class AlreadyExistsError(OpError):
    """The target is there, and overwriting was not asked for."""

    _code = ALREADY_EXISTS


class PermissionDeniedError(OpError):
    """Access was refused, or the file's mode does not allow it."""

    _code = PERMISSION_DENIED


class ResourceExhaustedError(OpError):
    """The disk is full, or memory or descriptors ran out."""

    _code = RESOURCE_EXHAUSTED


class FailedPreconditionError(OpError):
    """A directory where a file must be, or the reverse, or a closed file."""

    _code = FAILED_PRECONDITION


class AbortedError(OpError):
    """Something else changed the file meanwhile."""

    _code = ABORTED


class OutOfRangeError(OpError):
    """A seek past the end."""

    _code = OUT_OF_RANGE


class UnimplementedError(OpError):
    """An unknown scheme, or something that this file system cannot do."""

    _code = UNIMPLEMENTED


class InternalError(OpError):
    """A fault in the library."""

    _code = INTERNAL


class UnavailableError(OpError):
    """The server cannot be reached for now."""

    _code = UNAVAILABLE


class DataLossError(OpError):
    """A stream or a record is truncated or corrupt."""

    _code = DATA_LOSS


class UnauthenticatedError(OpError):
    """The credentials are missing or bad."""

    _code = UNAUTHENTICATED


_CLASSES = {kind._code: kind for kind in OpError.__subclasses__()}
_USUAL_ERRNO = {
    INVALID_ARGUMENT: errno.EINVAL,
    DEADLINE_EXCEEDED: errno.ETIMEDOUT,
    NOT_FOUND: errno.ENOENT,
    ALREADY_EXISTS: errno.EEXIST,
    PERMISSION_DENIED: errno.EACCES,
    UNAUTHENTICATED: errno.EACCES,
}


class _Combination(type):
    """The type of the classes that are put together here, which pickle cannot find by their names."""


_combinations: dict[tuple[type, ...], type[OpError]] = {(kind,): kind for kind in _CLASSES.values()}


def _class_of(code: int, builtin: type | None) -> type[OpError]:
    """The class to raise in this process, which depends on whether it has imported TensorFlow by now."""
    ours = _CLASSES.get(code, UnknownError)
    theirs = getattr(sys.modules.get("tensorflow.python.framework.errors_impl"), ours.__name__, None)
    bases = tuple(base for base in (ours, theirs, builtin) if base)
    if bases not in _combinations:
        made: Any = _Combination(ours.__name__, bases, {"__module__": __name__, "_builtin": builtin})
        _combinations.setdefault(bases, made)
    return _combinations[bases]


def _reduce_class(kind: Any) -> str | tuple[Any, ...]:
    is_ours = kind in _combinations.values()  # and not a program's subclass of one
    return (_class_of, (kind._code, kind._builtin)) if is_ours else kind.__qualname__


def _from_library(code: int, message: str, number: int = 0, kind: int = _native.ONLY_OP_ERROR) -> OpError:
    builtin: type | None = None
    if kind == _native.ALSO_VALUE_ERROR:
        builtin = ValueError
    elif kind == _native.ALSO_OS_ERROR:
        number = number or _USUAL_ERRNO.get(code, errno.EIO)
        unsupported = code == UNIMPLEMENTED or number == errno.EBADF
        builtin = io.UnsupportedOperation if unsupported else type(OSError(number, ""))
    error = _class_of(code, builtin)(None, None, message)
    error.__dict__["_origin"] = (code, message, number, kind)
    if isinstance(error, OSError):
        error.errno, error.strerror = number, message
    return error


def _as_os_error(error: OpError) -> OpError:
    """The same failure, as one that is also the usual OSError."""
    origin = error.__dict__.get("_origin", (error.error_code, error.message, 0))
    code, message, number = origin[:3]
    return _from_library(code, message, number, _native.ALSO_OS_ERROR)


copyreg.pickle(_Combination, _reduce_class)
_native.set_error_factory(_from_library)
