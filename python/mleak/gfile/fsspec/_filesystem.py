"""GFileSystem. A `path` is a name as fsspec has it, and a `url` is what gfile takes."""

# mypy: disable-error-code="import-untyped"
from __future__ import annotations

import contextlib
import datetime
import errno
import logging
import os
import re
import shutil
from collections.abc import Iterator
from glob import has_magic
from typing import Any

from fsspec.compression import compr
from fsspec.core import get_compression
from fsspec.spec import AbstractFileSystem
from fsspec.transaction import Transaction
from fsspec.utils import stringify_path

from mleak import gfile
from mleak.gfile import errors
from mleak.gfile._parallel import in_parallel
from mleak.gfile.fsspec import _options, _requests
from mleak.gfile.fsspec._files import CompressingWriter, Reader, Writer
from mleak.gfile.fsspec._requests import is_on_store

Info = dict[str, Any]

_READ_OTHERWISE_BY_GFILE = re.compile(r"\*\*|[\\\[]|/$")


@contextlib.contextmanager
def _os_errors() -> Iterator[None]:
    try:
        yield
    except errors.OpError as error:
        if isinstance(error, OSError):
            raise
        raise errors._as_os_error(error) from None


def _system_error(number: int, url: str) -> OSError:
    return OSError(number, os.strerror(number), url)


class _Transaction(Transaction):  # type: ignore[misc]
    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Lightning saves checkpoints in a transaction, and drops a PermissionError without a word."""
        try:
            super().__exit__(kind, error, traceback)
        except PermissionError as refusal:
            error = refusal
            raise
        finally:
            if isinstance(error, PermissionError):
                logging.getLogger("mleak.gfile").error("a transaction was not stored: %s", error)


class GFileSystem(AbstractFileSystem, metaclass=_options.OptionsDecide):  # type: ignore[misc]
    """Every path that gfile takes. The names that it gives keep their scheme, and local ones are absolute."""

    protocol: tuple[str, ...] = ("gfile",)
    transaction_type = _Transaction
    _prefix = ""  # what a name lacks to be a URL

    @classmethod
    def _strip_protocol(cls, path: Any) -> Any:
        if isinstance(path, list):
            return [cls._strip_protocol(each) for each in path]
        path = os.fsdecode(stringify_path(path))
        scheme, found, rest = path.partition("://")
        if cls._prefix:
            return (rest if found and scheme in cls.protocol else path).strip("/")
        if not found or "/" in scheme:
            return os.path.abspath(path)
        if scheme == "file":
            return os.path.abspath("/" + rest.partition("/")[2])
        return cls._strip_protocol(rest) if scheme in cls.protocol else f"{scheme}://{rest.rstrip('/')}"

    def unstrip_protocol(self, name: str) -> str:
        return self._url(name)

    @classmethod
    def _parent(cls, path: Any) -> str:
        scheme, found, rest = cls._strip_protocol(path).rpartition("://")
        return f"{scheme}{found}{os.path.dirname(rest)}"

    def _url(self, path: Any) -> str:
        name: str = self._strip_protocol(path)
        if self._prefix and re.match(r"\w+://", name):
            raise ValueError(f"{name} is not a path of the {self._prefix} file system")
        return self._prefix + name

    # ---- Looking ----

    def _describe(self, url: str, length: int, mtime_nsec: int, is_directory: bool, is_link: bool) -> Info:
        info = {
            "name": url.removeprefix(self._prefix),
            "size": 0 if is_directory else length,
            "type": "directory" if is_directory else "file",
            "mtime": mtime_nsec / 1e9,
            "islink": is_link,
        }
        if not is_directory:
            # Caches of downloads, such as Hugging Face's, tell versions apart by this.
            info["etag"] = f"{length}-{mtime_nsec}"
        return info

    @_os_errors()
    def info(self, path: Any, **options: Any) -> Info:
        url = self._url(path)
        _options.check(url, options)
        return self._describe(url, *gfile.stat(url), os.path.islink(url))

    # The base class would answer no when the store cannot be reached.
    @_os_errors()
    def exists(self, path: Any, **options: Any) -> bool:
        url = self._url(path)
        _options.check(url, options)
        return gfile.exists(url)

    @_os_errors()
    def isdir(self, path: Any) -> bool:
        return gfile.isdir(self._url(path))

    def isfile(self, path: Any) -> bool:
        try:
            return bool(self.info(path)["type"] == "file")
        except (FileNotFoundError, NotADirectoryError):
            return False

    def modified(self, path: Any) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(self.info(path)["mtime"], datetime.timezone.utc)

    def sizes(self, paths: list[Any]) -> list[int]:
        return in_parallel(self.size, paths)

    def _list(self, path: Any, depth: int | None, with_top: bool = False) -> dict[str, Info]:
        """What is in a directory, sorted. A file lists as itself."""
        url = self._url(path)
        try:
            with _os_errors():
                entries = _requests.list_tree(url, depth)
        except (FileNotFoundError, NotADirectoryError):
            infos = [self.info(path)]
        else:
            top = [(url, 0, 0, True, False)] if with_top else []
            infos = [self._describe(*entry) for entry in [*top, *entries]]
        return {info["name"]: info for info in sorted(infos, key=lambda info: info["name"])}

    def ls(self, path: Any, detail: bool = False, **options: Any) -> list[Any]:
        _options.check(self._url(path), options)
        found = self._list(path, 1)
        return list(found.values() if detail else found)

    def find(
        self,
        path: Any,
        maxdepth: int | None = None,
        withdirs: bool = False,
        detail: bool = False,
        *,
        prefix: str = "",
        **options: Any,
    ) -> Any:
        """With s3fs's `prefix`, only the names below the path that start with it."""
        if maxdepth is not None and maxdepth < 1:
            raise ValueError("maxdepth must be at least 1")
        try:
            found = self._list(path, maxdepth, withdirs)
        except (FileNotFoundError, NotADirectoryError):
            found = {}
        start = os.path.join(self._strip_protocol(path), prefix) if prefix else ""
        found = {
            name: info
            for name, info in found.items()
            if name.startswith(start) and (withdirs or info["type"] == "file")
        }
        return found if detail else list(found)

    @_os_errors()
    def glob(self, path: Any, maxdepth: int | None = None, **options: Any) -> Any:
        pattern = stringify_path(path)
        # gfile's own glob lists less, as it knows the pattern, but it gives only names.
        if maxdepth is None and not any(options.values()) and "withdirs" not in options:
            url = self._url(pattern)
            if is_on_store(url) and not _READ_OTHERWISE_BY_GFILE.search(pattern):
                return [match.removeprefix(self._prefix) for match in gfile.glob(url)]
        return super().glob(pattern, maxdepth, **options)

    def du(
        self,
        path: Any,
        total: bool = True,
        maxdepth: int | None = None,
        withdirs: bool = False,
        **options: Any,
    ) -> Any:
        found = self.find(path, maxdepth, withdirs, detail=True, **options)
        sizes = {name: info["size"] for name, info in found.items()}
        return sum(sizes.values()) if total else sizes

    # ---- Reading and writing ----

    def open(
        self,
        path: Any,
        mode: str = "rb",
        block_size: int | None = None,
        cache_options: Any = None,
        compression: str | None = None,
        **options: Any,
    ) -> Any:
        if "r" in mode and "+" not in mode:
            return super().open(path, mode, block_size, compression=compression, **options)
        # The base class's wrappers would hide from the file whether the write ended well.
        names = () if "b" in mode else ("encoding", "errors", "newline")
        text_options = {name: options.pop(name, None) for name in names}
        compression = get_compression(self._url(path), compression)
        autocommit = options.pop("autocommit", not self._intrans)
        file = writer = self._open(
            path, mode.replace("t", "").replace("b", "") + "b", None, autocommit, **options
        )
        try:
            if compression:
                file = CompressingWriter(compr[compression](writer, mode="w"), writer)
            if text_options:
                file = gfile.TextFile(file, write_through=True, **text_options)
                file.mode = mode
        except BaseException:
            writer.discard()
            raise
        if self._intrans and not autocommit:
            self.transaction.files.append(writer)
        return file

    def _open(
        self,
        path: Any,
        mode: str = "rb",
        block_size: int | None = None,
        autocommit: bool = True,
        **options: Any,
    ) -> Any:
        path, url = self._strip_protocol(path), self._url(path)
        _options.check(url, options)
        if "r" in mode and "+" not in mode:
            if options.get("cache_type") == "none":  # as blockcache:: asks, to put its own cache inside
                return super()._open(path, "rb", block_size, cache_type="none", size=options.get("size"))
            return Reader(self, path)
        if "r" not in mode:
            self.makedirs(self._parent(path), exist_ok=True)
        return Writer(self, path, mode, autocommit, is_on_store(url))

    def cat_file(self, path: Any, start: int | None = None, end: int | None = None, **options: Any) -> bytes:
        url = self._url(path)
        _options.check(url, options)
        return _requests.read_range(url, start, end)

    def cat_ranges(
        self,
        paths: list[Any],
        starts: Any,
        ends: Any,
        max_gap: int | None = None,
        on_error: str = "return",
        **options: Any,
    ) -> list[Any]:
        """Ranges of one file that are at most `max_gap` apart share a request, and requests run at once."""
        if not isinstance(paths, list):
            raise TypeError("paths must be a list")
        starts, ends = (list(x) if hasattr(x, "__len__") else [x] * len(paths) for x in (starts, ends))
        if not len(paths) == len(starts) == len(ends):
            raise ValueError("paths, starts and ends must be of one length")
        results: list[Any] = [None] * len(paths)

        def fetch(span: _requests.Span) -> None:
            _options.check(span.url, options)
            try:
                data = _requests.read_range(span.url, span.start, span.end)
            except OSError as error:
                if on_error != "return":
                    raise
                for index in span.members:
                    results[index] = error
                return
            for index in span.members:
                part = slice(None)
                if len(span.members) > 1:
                    part = slice((starts[index] or 0) - (span.start or 0), ends[index] - span.start)
                results[index] = data[part]

        ranges = list(zip(map(self._url, paths), starts, ends))
        gap = _requests.DEFAULT_GAP if max_gap is None else max_gap
        in_parallel(fetch, list(_requests.merge_ranges(ranges, gap)))
        return results

    def cat(
        self,
        path: Any,
        recursive: bool = False,
        on_error: str = "raise",
        start: int | None = None,
        end: int | None = None,
        **options: Any,
    ) -> Any:
        paths = self.expand_path(path, recursive=recursive)
        if not isinstance(path, list) and paths == [self._strip_protocol(path)]:
            return self.cat_file(path, start, end, **options)
        results = self.cat_ranges(
            paths, start, end, None, "raise" if on_error == "raise" else "return", **options
        )
        return {
            name: result
            for name, result in zip(paths, results)
            if on_error == "return" or not isinstance(result, Exception)
        }

    def pipe_file(self, path: Any, value: Any, mode: str = "overwrite", **options: Any) -> None:
        with self.open(path, "xb" if mode == "create" else "wb", **options) as file:
            file.write(value)

    def pipe(self, path: Any, value: Any = None, **options: Any) -> None:
        items = list(path.items()) if isinstance(path, dict) else [(path, value)]
        in_parallel(lambda item: self.pipe_file(*item, **options), items)

    # ---- Changing the tree ----

    @_os_errors()
    def makedirs(self, path: Any, exist_ok: bool = False) -> None:
        """As in s3fs, a store's directories are only implied by its keys, so there is nothing to make."""
        url = self._url(path)
        if is_on_store(url):
            return
        if not exist_ok and gfile.exists(url):
            raise _system_error(errno.EEXIST, url)
        gfile.makedirs(url)

    @_os_errors()
    def mkdir(self, path: Any, create_parents: bool = True, **options: Any) -> None:
        url = self._url(path)
        _options.check(url, options)
        if is_on_store(url):
            if "/" not in url.partition("://")[2]:
                gfile.stat(url)  # gfile makes no bucket, so it must be there
            return
        if gfile.exists(url):
            raise _system_error(errno.EEXIST, url)
        (gfile.makedirs if create_parents else gfile.mkdir)(url)

    @_os_errors()
    def rmdir(self, path: Any) -> None:
        url = self._url(path)
        if not gfile.stat(url).is_directory:
            raise _system_error(errno.ENOTDIR, url)
        if next(gfile.scandir(url), None):
            raise _system_error(errno.ENOTEMPTY, url)
        gfile.rmtree(url)

    @_os_errors()
    def rm_file(self, path: Any) -> None:
        gfile.remove(self._url(path))

    @_os_errors()
    def rm(self, path: Any, recursive: bool = False, maxdepth: int | None = None) -> None:
        """With `maxdepth`, directories stay. A list of files may name some that are missing."""
        files: set[str] = set()
        trees: set[str] = set()
        is_list = isinstance(path, (list, tuple, set))
        for each in map(stringify_path, path if is_list else [path]):
            if has_magic(each):
                matches = self.glob(each, maxdepth, detail=True)
                if not matches and not is_list:
                    raise _system_error(errno.ENOENT, self._url(each))
                for name, info in matches.items():
                    if info["type"] == "file" or info["islink"]:
                        files.add(name)
                    elif recursive and maxdepth is None:
                        trees.add(name)
                    elif recursive and maxdepth and maxdepth > 1:  # fsspec counts the match as a level
                        files.update(self.find(name, maxdepth - 1))
            elif recursive and maxdepth is not None:
                files.update(self.find(each, maxdepth))
            elif recursive:
                trees.add(self._strip_protocol(each))
            elif is_list:
                files.add(each)
            else:
                self.rm_file(each)

        if not self._prefix and os.getcwd() in trees:  # which an empty path stands for
            raise ValueError("cannot remove the current directory")

        def remove_tree(tree: str) -> None:
            with contextlib.suppress(*[errors.NotFoundError] * is_list):
                gfile.rmtree(self._url(tree))

        gfile.remove_all(map(self._url, files))
        in_parallel(remove_tree, [tree for tree in trees if trees.isdisjoint(self._ancestors(tree))])

    def _ancestors(self, path: str) -> Iterator[str]:
        while (parent := self._parent(path)) != path:
            yield parent
            path = parent

    @_os_errors()
    def cp_file(self, path1: Any, path2: Any, **options: Any) -> None:
        source, target = self._url(path1), self._url(path2)
        _options.check(target, options)
        if source == target:  # a move would go on to remove the only copy
            raise shutil.SameFileError(f"{source}; cannot be copied onto itself")
        try:
            with _os_errors():
                if is_on_store(target) and not self._intrans:
                    gfile.copy(source, target, overwrite=True)
                else:  # gfile.copy would write over the target, and at once
                    with self.open(path1) as reader, self.open(path2, "wb") as writer:
                        shutil.copyfileobj(reader, writer, self.blocksize)
        except IsADirectoryError:
            if not gfile.isdir(source):
                raise
            self.makedirs(path2, exist_ok=True)

    @_os_errors()
    def mv(
        self, path1: Any, path2: Any, recursive: bool = False, maxdepth: int | None = None, **options: Any
    ) -> None:
        _options.check(str(path2), options)
        if isinstance(path1, list) and isinstance(path2, list):  # `copy` would leave out what is below each
            if len(path1) != len(path2):
                raise ValueError("the two lists must be of one length")
            for source, target in zip(path1, path2):
                self.mv(source, target, recursive, maxdepth)
            return
        if not isinstance(path1, list) and not isinstance(path2, list):
            path1, path2 = stringify_path(path1), stringify_path(path2)
            if self._url(path1) == self._url(path2):
                return
            if not (maxdepth or has_magic(path1) or path2.endswith("/") or self.isdir(path2)):
                self.makedirs(self._parent(path2), exist_ok=True)
                with contextlib.suppress(errors.UnimplementedError):  # it is in another file system
                    return gfile.rename(self._url(path1), self._url(path2), overwrite=True)
        if not isinstance(path2, list):
            target = self._strip_protocol(path2)
            if {target, *self._ancestors(target)} & set(self.expand_path(path1)):
                raise OSError(errno.EINVAL, "cannot move a directory into itself", target)
        if self._intrans:
            raise NotImplementedError(f"{path1}; this move copies, and cannot be part of a transaction")
        self.copy(path1, path2, recursive, maxdepth, "raise")
        self.rm(path1, recursive, maxdepth)  # the base class would also remove what lies deeper
