"""A drop-in for tf.io.gfile, tf.compat.v1.gfile and TFRecord, without TensorFlow and with flat memory."""

import sys

if "t" in sys.abiflags:  # loading the compiled part would crash it
    raise ImportError("mleak.gfile has no build for free-threaded Python; use one that has the GIL")

try:
    import mleak.gfile._native  # noqa: F401
except ModuleNotFoundError as missing:
    raise ImportError(
        "mleak.gfile has no compiled part here; install mleak with pip, or build it with Python's headers"
    ) from missing

from mleak.gfile import errors
from mleak.gfile._credentials import Credentials, set_credentials
from mleak.gfile._example import FixedLenFeature, VarLenFeature, parse_example
from mleak.gfile._gfile import FastGFile, GFile
from mleak.gfile._install import install, uninstall
from mleak.gfile._local_copy import local_copy
from mleak.gfile._native import Entry, FileStatistics
from mleak.gfile._open import BinaryFile, TextFile
from mleak.gfile._open import open as open
from mleak.gfile._paths import (
    buffer_memory,
    copy,
    exists,
    get_registered_schemes,
    glob,
    isdir,
    join,
    listdir,
    makedirs,
    mkdir,
    remove,
    remove_all,
    rename,
    rmtree,
    scandir,
    stat,
    walk,
)
from mleak.gfile._records import (
    TFRecordCompressionType,
    TFRecordOptions,
    TFRecordWriter,
    tf_record_iterator,
    tf_record_random_reader,
)
from mleak.gfile._v1 import (
    Copy,
    DeleteRecursively,
    Exists,
    Glob,
    IsDirectory,
    ListDirectory,
    MakeDirs,
    MkDir,
    Remove,
    Rename,
    Stat,
    Walk,
)

Open = GFile

# Without `open`, so that a star import leaves the built-in one alone.
__all__ = [
    "BinaryFile",
    "Copy",
    "Credentials",
    "DeleteRecursively",
    "Entry",
    "Exists",
    "FastGFile",
    "FileStatistics",
    "FixedLenFeature",
    "GFile",
    "Glob",
    "IsDirectory",
    "ListDirectory",
    "MakeDirs",
    "MkDir",
    "Open",
    "Remove",
    "Rename",
    "Stat",
    "TFRecordCompressionType",
    "TFRecordOptions",
    "TFRecordWriter",
    "TextFile",
    "VarLenFeature",
    "Walk",
    "buffer_memory",
    "copy",
    "errors",
    "exists",
    "get_registered_schemes",
    "glob",
    "install",
    "isdir",
    "join",
    "listdir",
    "local_copy",
    "makedirs",
    "mkdir",
    "parse_example",
    "remove",
    "remove_all",
    "rename",
    "rmtree",
    "scandir",
    "set_credentials",
    "stat",
    "tf_record_iterator",
    "tf_record_random_reader",
    "uninstall",
    "walk",
]
