"""Works until the shim has rested for a while, and then for as long again with something else going on.

Usage: after_a_rest.py SCENARIO [BYTES], where BYTES is how much leaks in all. Prints the bytes for each step.
"""

import os
import sys
import time
import tracemalloc

from _resting import shim_rests

MIB = 1 << 20
OBJECT, BLOCK, ENDLESS = 256, 4096, 1 << 30
EMPTY_BYTES = sys.getsizeof(b"")
SLOTS = 20000
LINK_SLOTS = (OBJECT - 32) // 8
Link = type("Link", (), {"__slots__": ["previous"] + [f"unused{i}" for i in range(LINK_SLOTS - 1)]})

kept, window, chain = [], [], None


def make(size):
    return b"x" * (size - EMPTY_BYTES)  # allocates


def temporaries(count, size):
    return [make(size) for _ in range(count)]


def work(step):
    temporaries(300, OBJECT)
    temporaries(30, BLOCK)
    for place in range(step * 8, step * 8 + 8 * bool(window)):  # two windows, in turns
        window[place % SLOTS] = make(BLOCK if place % 2 else OBJECT)


def leak(size, count):
    for _ in range(count):
        kept.append(make(size))  # keeps


def leak_links(count):
    global chain
    while count:
        link = Link()  # allocates
        link.previous, chain = chain, link
        count -= 1


def leak_silently(count):
    """Takes a third of the run, and never calls malloc."""
    start = time.process_time()
    for part in range(1, 101):
        leak_links(count // 100)
        while time.process_time() < start * (1 + part / 200):
            pass


def evaluate(size):
    """Paced, as the shim may take 20 ms to wake, in which a fast machine would make a quarter of the peak."""
    start, parts = time.process_time(), []
    for part in range(1, 51):
        parts.append(temporaries(4 * MIB // size, size))  # peaks
        while time.process_time() < start + part / 100:
            pass


def leave_room_in_pools():
    loaded = [Link() for _ in range(48 * MIB // OBJECT)]
    return loaded[::10]


def main(scenario, total):
    if "window" in scenario:
        window.extend(make(BLOCK if place % 2 else OBJECT) for place in range(SLOTS))
    survivors = leave_room_in_pools() if "room" in scenario else []
    size = BLOCK if "block" in scenario else OBJECT
    begins = ends = ENDLESS
    for step in range(ENDLESS):
        work(step)
        if begins == ENDLESS and step % 100 == 0 and shim_rests():
            begins = step + step // 2
            ends = begins * 3 // 2
            each = total / (ends - begins)
            print(each, flush=True)
        elif step == begins:
            if "peak" in scenario:
                evaluate(4 * MIB if "large" in scenario else size)
            if "silent" in scenario:
                leak_silently(total // OBJECT)
                os._exit(0)
            if "tracemalloc" in scenario:
                tracemalloc.start()
            if "fork" in scenario and os.fork():
                os._exit(os.wait()[1])
        elif begins < step < ends:
            if step == begins + (ends - begins) // 4 and "tracemalloc" in scenario:
                assert tracemalloc.get_traced_memory()[0] > total // 5
                tracemalloc.stop()
            if "files" in scenario and step % ((ends - begins) // 400) == 0:
                kept.append(open(__file__, "rb", 0))  # opens
            count = int((step - begins) * each // size - (step - begins - 1) * each // size)
            leak_links(count) if "room" in scenario else leak(size, count)
        elif step == ends:
            return survivors


main(sys.argv[1].split(), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
os._exit(0)  # freeing a long chain would overflow the stack
