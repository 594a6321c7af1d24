"""Which records a rank's worker gets, and in what order. Nothing here does I/O."""

from __future__ import annotations

import collections
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Piece(NamedTuple):
    """A slice of one shard's records."""

    shard: int
    start: int = 0
    stop: int | None = None
    step: int = 1


class Place(NamedTuple):
    """One of several ranks or workers."""

    number: int = 0
    among: int = 1


def split_by_shards(pieces: Sequence[Piece], place: Place) -> list[Piece]:
    """Deals out whole pieces. If there are too few, those who share one take turns with its records."""
    if len(pieces) >= place.among:
        return list(pieces[place.number :: place.among])
    turn, which = divmod(place.number, len(pieces))
    sharers, piece = len(range(which, place.among, len(pieces))), pieces[which]
    return [piece._replace(start=piece.start + turn * piece.step, step=piece.step * sharers)]


def part_of(positions: range, place: Place) -> range:
    """The parts follow each other, and their lengths differ by one at most."""
    size, longer = divmod(len(positions), place.among)
    start = place.number * size + min(place.number, longer)
    return positions[start : start + size + (place.number < longer)]


def balanced(total: int, ranks: int, balance: str | None) -> range:
    """The positions of an epoch. Those past the total go round to the first records."""
    return range(total + {None: 0, "drop": -(total % ranks), "pad": -total % ranks}[balance])


def pieces_at(positions: range, counts: Sequence[tuple[int, int]]) -> list[Piece]:
    """Finds positions among shards that are laid end to end, each given as its number and its count."""
    pieces, first = [], 0
    for shard, count in itertools.cycle(counts):
        if not positions or first >= positions.stop:
            break
        start, stop = max(positions.start - first, 0), min(positions.stop - first, count)
        if start < stop:
            pieces.append(Piece(shard, start, stop))
        first += count
    return pieces


def interleaved(sources: Iterable[Iterator[Item]], width: int) -> Iterator[Item]:
    """Takes from `width` of the sources in turn, and starts another when one ends."""
    waiting = iter(sources)
    active = collections.deque(itertools.islice(waiting, width))
    while active:
        for item in active[0]:
            yield item
            active.rotate(-1)
            break
        else:
            active.popleft()
            active.extend(itertools.islice(waiting, 1))


def shuffled(items: Iterator[Item], size: int, choose: random.Random) -> Iterator[Item]:
    """Each item takes the place of a random one in a buffer, which is the next to go out."""
    buffer = list(itertools.islice(items, size))
    for item in items:
        slot = int(choose.random() * size)
        yield buffer[slot]
        buffer[slot] = item
    choose.shuffle(buffer)
    yield from buffer
