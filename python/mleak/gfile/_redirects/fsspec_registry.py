"""Registers gfile's file systems with fsspec, where pandas, datasets, Lightning and PyTorch find them."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mleak.gfile._redirects.importing import Undo

_CLASSES = {"s3": "S3FileSystem", "s3a": "S3FileSystem", "gs": "GCSFileSystem", "gcs": "GCSFileSystem"}
_PACKAGE = "mleak.gfile.fsspec"

# For each protocol, the class that was registered, or the name of the one that fsspec would have imported.
_displaced: dict[str, Any] = {}


def displaced_class(protocol: str) -> Any:
    """What fsspec would use without gfile, or None if that is not installed."""
    found = _displaced.get(protocol)
    if isinstance(found, str):
        try:
            found = sys.modules["fsspec.registry"]._import_class(found)
        except ImportError:
            return None
    return None if not found or found.__module__ == _PACKAGE else found


def _register(registry: ModuleType, protocol: str, undo: Undo) -> None:
    # fsspec has no public way to take a registration back.
    tables = registry._registry, registry.known_implementations
    imported, known = before = [table.pop(protocol, None) for table in tables]
    _displaced[protocol] = imported or (known and known["class"])
    # By name, since it may be the import of our own classes that is now importing fsspec.
    registry.register_implementation(protocol, f"{_PACKAGE}.{_CLASSES[protocol]}")

    def restore() -> None:
        del _displaced[protocol]
        for table, entry in zip(tables, before):
            table.pop(protocol, None)
            if entry:
                table[protocol] = entry

    undo.append(restore)


def redirect(fsspec: ModuleType, undo: Undo) -> None:
    for protocol in _CLASSES:
        _register(sys.modules["fsspec.registry"], protocol, undo)
