"""Without TensorFlow, TensorBoard has a gfile of its own, which takes s3:// to boto3 if that is there."""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING, Any

from mleak import gfile
from mleak.gfile import file_io
from mleak.gfile._redirects.importing import replace

if TYPE_CHECKING:
    from mleak.gfile._redirects.importing import Undo


class _Store:
    """It has no `append`, so TensorBoard stores a file at each flush, and not at each event."""

    exists, isdir = staticmethod(gfile.exists), staticmethod(gfile.isdir)
    glob, join = staticmethod(gfile.glob), staticmethod(gfile.join)

    def __init__(self, stub: ModuleType) -> None:
        self._stub = stub

    def _call(self, function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except gfile.errors.OpError as error:
            raise getattr(self._stub.errors, type(error).__name__)(None, None, error.message) from None

    def listdir(self, dirname: str) -> Any:
        return self._call(gfile.listdir, dirname)

    def makedirs(self, dirname: str) -> None:
        self._call(gfile.makedirs, dirname)

    def stat(self, filename: str) -> Any:
        return self._stub.StatData(self._call(gfile.stat, filename).length)

    def write(self, filename: str, file_content: str | bytes, binary_mode: bool = False) -> None:
        self._call(file_io.write_string_to_file, filename, file_content)

    def read(
        self, filename: str, binary_mode: bool = False, size: int | None = None, continue_from: Any = None
    ) -> Any:
        def read_part() -> Any:
            with gfile.GFile(filename, "rb" if binary_mode else "r") as file:
                file.seek(continue_from or 0)
                return file.read(size), file.tell()

        return self._call(read_part)


def redirect(stub: ModuleType, undo: Undo) -> None:
    stores = dict.fromkeys(("s3", "gs"), _Store(stub))
    replace(stub, "_REGISTERED_FILESYSTEMS", stub._REGISTERED_FILESYSTEMS | stores, undo)
