"""The names of tensorflow.python.lib.io.file_io, which much code imports in place of tf.io.gfile."""

from __future__ import annotations

import zlib

from mleak import gfile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _typeshed import StrOrBytesPath as Path

FileIO = gfile.GFile
join = gfile.join
get_registered_schemes = gfile.get_registered_schemes
file_exists, file_exists_v2 = gfile.Exists, gfile.exists
delete_file, delete_file_v2 = gfile.Remove, gfile.remove
get_matching_files, get_matching_files_v2 = gfile.Glob, gfile.glob
create_dir, create_dir_v2 = gfile.MkDir, gfile.mkdir
recursive_create_dir, recursive_create_dir_v2 = gfile.MakeDirs, gfile.makedirs
copy, copy_v2 = gfile.Copy, gfile.copy
rename, rename_v2 = gfile.Rename, gfile.rename
delete_recursively, delete_recursively_v2 = gfile.DeleteRecursively, gfile.rmtree
is_directory, is_directory_v2 = gfile.IsDirectory, gfile.isdir
list_directory, list_directory_v2 = gfile.ListDirectory, gfile.listdir
walk, walk_v2 = gfile.Walk, gfile.walk
stat, stat_v2 = gfile.Stat, gfile.stat

_BLOCK = 1 << 20


def read_file_to_string(filename: Path, binary_mode: bool = False) -> Any:
    with FileIO(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: Path, file_content: str | bytes) -> None:
    with FileIO(filename, "w") as file:
        file.write(file_content)


def atomic_write_string_to_file(filename: Path, contents: str | bytes, overwrite: bool = True) -> None:
    with gfile.open(filename, "wb" if overwrite else "xb", None, atomic=True) as file:
        file.write(contents.encode() if isinstance(contents, str) else contents)


def has_atomic_move(path: Path) -> bool:
    """Whether a rename there happens in one step, which in an object store it does not."""
    scheme, found, _ = join(path).partition("://")
    return not found or scheme in ("file", "ram") or scheme not in get_registered_schemes()


def filecmp(filename_a: Path, filename_b: Path) -> bool:
    """Whether two files hold the same bytes."""
    with FileIO(filename_a, "rb") as first, FileIO(filename_b, "rb") as second:
        if first.size() != second.size():
            return False
        return all(block == second.read(_BLOCK) for block in iter(lambda: first.read(_BLOCK), b""))


def file_crc32(filename: Path, block_size: int = _BLOCK) -> str:
    """The CRC-32 of a file, in hexadecimal."""
    crc = 0
    with FileIO(filename, "rb") as file:
        while block := file.read(block_size):
            crc = zlib.crc32(block, crc)
    return hex(crc)
