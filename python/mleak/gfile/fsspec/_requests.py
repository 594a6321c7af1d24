"""Ways to ask a store for much in few requests, or in many at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mleak.gfile import _native, errors
from mleak.gfile._native import Entry
from mleak.gfile._parallel import in_parallel
from mleak.gfile._paths import scandir
from mleak.gfile.fsspec._files import open_native

# Fetching this much that nobody wants takes about as long as one more request.
DEFAULT_GAP = 256 << 10
# Ranges are not merged beyond this size, so that threads share the work and gaps take little memory.
LARGEST_SPAN = 8 << 20
# The entries that a listing of a whole tree may waste, beyond one for each that it keeps: two pages.
WASTED_ENTRIES = 2000


def is_on_store(url: str) -> bool:
    return url.startswith(("s3://", "gs://"))


def read_range(url: str, start: int | None, end: int | None) -> bytes:
    """The bounds are those of a slice."""
    start = start or 0
    is_whole = not start and end is None
    file = open_native(url, _native.READ if is_whole else _native.READ | _native.RANDOM)
    try:
        if is_whole:
            return file.read(-1)
        # The size costs a request. A large range is worth that, lest room be made for what is not there.
        if end is None or not 0 <= start < end <= start + LARGEST_SPAN:
            start, end, _ = slice(start, end).indices(file.size())
        return file.read_at(max(end - start, 0), start)
    finally:
        file.close()


@dataclass
class Span:
    """One request, and the indices of the ranges that it serves."""

    url: str
    start: int | None
    end: int | None
    members: list[int]


def merge_ranges(ranges: Sequence[tuple[str, int | None, int | None]], gap: int) -> Iterator[Span]:
    known = []
    for index, (url, start, end) in enumerate(ranges):
        if end is not None and 0 <= (start or 0) < end:
            known.append((url, start or 0, end, index))
        else:  # where it lies depends on the size
            yield Span(url, start, end, [index])
    known.sort(reverse=True)
    while known:
        url, start, end, index = known.pop()
        members = [index]
        while known and known[-1][0] == url:
            _, next_start, next_end, index = known[-1]
            if next_start > end + gap or next_end - start > LARGEST_SPAN:
                break
            end = max(end, next_end)
            members.append(index)
            known.pop()
        yield Span(url, start, end, members)


def _list_subdirectory(url: str) -> list[Entry]:
    try:
        return list(scandir(url))
    except errors.NotFoundError:  # it was removed meanwhile
        return []


def _list_tree_unless_deep(url: str, depth: int) -> list[Entry] | None:
    most_slashes = url.rstrip("/").count("/") + depth
    kept = []
    for seen, entry in enumerate(scandir(url, recursive=True)):
        if entry.path.count("/") <= most_slashes:
            kept.append(entry)
        elif seen > 2 * len(kept) + WASTED_ENTRIES:
            return None
    return kept


def list_tree(url: str, depth: int | None) -> list[Entry]:
    """All that is at most `depth` levels below a directory. Links are not followed."""
    if depth is None:
        return list(scandir(url, recursive=True))
    if depth > 1 and is_on_store(url) and (entries := _list_tree_unless_deep(url, depth)) is not None:
        return entries
    level = list(scandir(url))
    entries = level.copy()
    for _ in range(depth - 1):
        directories = [entry.path for entry in level if entry.is_directory and not entry.is_link]
        if not directories:
            break
        level = [entry for listing in in_parallel(_list_subdirectory, directories) for entry in listing]
        entries += level
    return entries
