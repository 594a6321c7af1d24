from collections.abc import Container
from typing import Any

from _typeshed import ReadableBuffer

def parse(record: bytes, wanted: Container[str] | None, numpy: tuple[Any, ...], /) -> dict[str, Any]: ...
def crc32c(data: ReadableBuffer, /) -> int: ...
