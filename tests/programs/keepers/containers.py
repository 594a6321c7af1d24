"""Each kind of container keeps a leak of its own. Weak references to the items keep nothing.

Needs: python
Expect: leak heap
Keeper: visited (set)
Keeper: frames (deque)
Keeper: sessions (OrderedDict)
Keeper: by_label (defaultdict)
Keeper: newest (Link)
Keeper: digest
Keeper: unsent (Queue) or unsent.queue (deque)
Keeper: cleanup (ExitStack) or cleanup._exit_callbacks (deque)
Keeper: failures (list)
Usage: containers.py [fixed]
"""

import collections
import contextlib
import functools
import hashlib
import queue
import sys
import weakref

FIXED = "fixed" in sys.argv
SIZE = 12000


class Session:
    def __init__(self, cookies):
        self.cookies = cookies


class Link:
    def __init__(self, value, older):
        self.value, self.older = value, older


def linked(value, older):
    return Link(value, older)


@functools.lru_cache(maxsize=None)
def digest(document):
    return None


def parse(record):
    raise ValueError("a bad record")


visited, frames, sessions = set(), collections.deque(), collections.OrderedDict()
by_label, newest, failures = collections.defaultdict(list), None, []
unsent, cleanup, open_sessions = queue.Queue(), contextlib.ExitStack(), weakref.WeakSet()
for step in range(500):
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 3000)
    address = str(step).ljust(SIZE)  # allocates
    frame = bytearray(SIZE)  # allocates
    session = Session(bytes(SIZE))  # allocates
    example = {"step": step, "image": bytes(SIZE)}  # allocates
    version = bytes(SIZE)  # allocates
    document = str(step).rjust(SIZE)  # allocates
    letter = bytes(SIZE)  # allocates
    scratch = bytearray(SIZE)  # allocates
    record = bytes(SIZE)  # allocates
    open_sessions.add(session)
    if FIXED:
        continue
    visited.add(address)  # keeps
    frames.append(frame)  # keeps
    sessions[step] = session  # keeps
    by_label[step % 7].append(example)  # keeps
    newest = linked(version, newest)  # keeps
    digest(document)  # keeps
    unsent.put(letter)  # keeps
    cleanup.callback(scratch.clear)  # keeps
    try:
        parse(record)
    except ValueError as error:
        failures.append(error)  # keeps
