"""Usage: loop_shapes.py SHAPE [ENDING]. Keeps one block in each of 200 turns of a loop of that shape,
and ends that way. Blocks of this size are never sampled."""

import atexit
import sys

TURNS, BLOCK = 200, 200_000

# Searching this allocates nothing, and makes the loop many times as long as Python's start on any machine.
HAYSTACK = b"hay" * 200_000


def work():
    for _ in range(3):
        bytes(BLOCK)
    HAYSTACK.find(b"yy")
    return bytes(BLOCK)


def numbers():
    yield from range(TURNS)


def over_range(kept):
    for _ in range(TURNS):  # over_range
        kept.append(work())


def over_enumerate(kept):
    for _ in enumerate(numbers()):  # over_enumerate
        kept.append(work())


def over_list(kept):
    for _ in [None] * TURNS:  # over_list
        kept.append(work())


def over_generator(kept):
    for _number in numbers():  # over_generator
        kept.append(work())


def batches():
    for _ in range(TURNS):  # over_batches
        yield work()


def over_batches(kept):
    for batch in batches():
        kept.append(batch)


def nested(kept):
    for _ in range(2):
        for _ in range(TURNS // 2):  # nested
            kept.extend([work() for _ in range(1)])


def busy_while(kept):
    while len(kept) < TURNS:  # busy_while
        work()
        work()
        work()
        work()
        kept.append(work())


def quiet_while(kept):
    while len(kept) < TURNS:
        HAYSTACK.find(b"yy")
        kept.append(bytes(BLOCK))  # quiet_while


class Holder:
    pass


def main(shape, ending="return"):
    holder = Holder()
    holder.kept = []
    globals()[shape](holder.kept)
    if ending == "clear":
        holder.kept.clear()
    elif ending == "assign":
        holder.kept = None
    elif ending == "del":
        del holder
    elif ending == "slice":
        del holder.kept[:]
    elif ending == "pop":
        while holder.kept:
            holder.kept.pop()
    elif ending == "exit":
        atexit.register(lambda kept: kept.clear(), holder.kept)
    elif ending == "raise":
        raise LookupError


try:
    main(*sys.argv[1:])
except LookupError as error:
    print(repr(error))
