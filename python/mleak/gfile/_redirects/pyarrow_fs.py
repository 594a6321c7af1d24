"""pyarrow and pandas turn a URI into a file system with `pyarrow.fs.FileSystem.from_uri`.

That class is compiled and cannot be changed, so the module gets a stand-in under its name.
"""

from __future__ import annotations

import importlib.util
import re
import warnings
from types import ModuleType
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from mleak.gfile._redirects.importing import replace

if TYPE_CHECKING:
    from mleak.gfile._redirects.importing import Undo

# Keys before an @, and options after a ?, are for pyarrow's own client.
_PLAIN_URI = re.compile(r"(s3a?|gs|gcs)://([^/@?]+(?:/[^?]*)?)")


def redirect(module: ModuleType, undo: Undo) -> None:
    original = module.FileSystem

    class LikeOriginal(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, original)

        def __subclasscheck__(cls, subclass: type) -> bool:
            return issubclass(subclass, original)

    def from_uri(uri: Any) -> Any:
        match = isinstance(uri, str) and module.FileSystem is stand_in and _PLAIN_URI.fullmatch(uri)
        if not match:
            return original.from_uri(uri)
        if not importlib.util.find_spec("fsspec"):
            message = (
                "mleak.gfile needs fsspec to serve pyarrow, which now uses its own client; install fsspec"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
            return original.from_uri(uri)
        from mleak.gfile.fsspec._pyarrow import filesystem_for

        return filesystem_for(match[1]), unquote(match[2]).rstrip("/")

    names = {"from_uri": staticmethod(from_uri), "__module__": module.__name__, "__doc__": original.__doc__}
    stand_in = LikeOriginal("FileSystem", (original,), names)
    replace(module, "FileSystem", stand_in, undo)
