"""TensorFlow's readers of records in Python, with which TensorBoard reads event files."""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING, Any

from mleak import gfile
from mleak.gfile._redirects.importing import replace
from mleak.gfile._redirects.tensorflow_files import is_remote

if TYPE_CHECKING:
    from mleak.gfile._redirects.importing import Undo


class _FollowingIterator:
    """TensorBoard asks again after the end, and expects what another process has added to the object."""

    def __init__(self, path: Any, compression: str) -> None:
        self._records = gfile.tf_record_iterator(path, compression)
        self._has_stopped = False
        self.close, self.reopen = self._records.close, self._records.reopen

    def __iter__(self) -> _FollowingIterator:
        return self

    def __next__(self) -> Any:
        if self._has_stopped:
            self._records.reopen()
        self._has_stopped = True
        try:
            record = next(self._records)
        except gfile.errors.AbortedError:  # it was added to in mid-read
            self._records.reopen()
            record = next(self._records)
        self._has_stopped = False
        return record


class _Compiled:
    """Stands in for _pywrap_record_io."""

    def __init__(self, theirs: ModuleType) -> None:
        self._theirs = theirs

    def __getattr__(self, name: str) -> Any:
        return getattr(self._theirs, name)

    def RecordIterator(self, path: Any, compression: str) -> Any:
        return (_FollowingIterator if is_remote(path) else self._theirs.RecordIterator)(path, compression)

    def RandomRecordReader(self, path: Any) -> Any:
        return (gfile.tf_record_random_reader if is_remote(path) else self._theirs.RandomRecordReader)(path)


def redirect(module: ModuleType, undo: Undo) -> None:
    replace(module, "_pywrap_record_io", _Compiled(module._pywrap_record_io), undo)
