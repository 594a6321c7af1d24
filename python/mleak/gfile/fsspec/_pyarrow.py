"""gfile's stores as pyarrow file systems."""

# mypy: disable-error-code="import-not-found"
from __future__ import annotations

from typing import Any

from pyarrow import PythonFile
from pyarrow.fs import FSSpecHandler, PyFileSystem

from mleak import gfile
from mleak.gfile.fsspec import GCSFileSystem, S3FileSystem, _options
from mleak.gfile.fsspec._filesystem import _os_errors


class Handler(FSSpecHandler):  # type: ignore[misc]
    """The base class asks about a file before it opens it, and lets fsspec take a name for a pattern."""

    def normalize_path(self, path: str) -> Any:
        return self.fs._strip_protocol(path)

    def open_input_file(self, path: str) -> Any:
        return PythonFile(self.fs.open(path), mode="r")

    open_input_stream = open_input_file

    def open_output_stream(self, path: str, metadata: Any) -> Any:
        _options.check(path, {"metadata": dict(metadata or {})})
        return super().open_output_stream(path, metadata)

    @_os_errors()
    def create_dir(self, path: str, recursive: bool) -> None:
        """pyarrow's own clients keep an empty directory too."""
        gfile.makedirs(self.fs._url(path))

    def delete_file(self, path: str) -> None:
        self.fs.rm_file(path)

    @_os_errors()
    def delete_dir(self, path: str) -> None:
        gfile.rmtree(self.fs._url(path))

    @_os_errors()
    def delete_dir_contents(self, path: str, missing_dir_ok: bool = False) -> None:
        if self.fs.isfile(path):
            raise NotADirectoryError(path)
        if not missing_dir_ok or self.fs.isdir(path):
            self.delete_dir(path)
            self.create_dir(path, True)

    def copy_file(self, src: str, dest: str) -> None:
        self.fs.cp_file(src, dest)

    @_os_errors()
    def move(self, src: str, dest: str) -> None:
        gfile.rename(self.fs._url(src), self.fs._url(dest), overwrite=True)


def filesystem_for(scheme: str) -> Any:
    """fsspec's configuration may have options that hand the scheme to another client."""
    kind = S3FileSystem if scheme in S3FileSystem.protocol else GCSFileSystem
    fs = kind()
    return PyFileSystem(Handler(fs) if isinstance(fs, kind) else FSSpecHandler(fs))
