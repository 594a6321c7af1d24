"""Leaks in each of the ways that its arguments name, beside keepers whose contents only turn over."""

import collections
import ctypes
import functools
import gc
import logging
import mmap
import os
import resource
import sys
import threading

from _pace import steps

KINDS = set(sys.argv[1:])
SIZE = 50_000
failures, rows, rows_by_step, transcript, segments, waiters = [], [], {}, bytearray(), [], []
by_label = collections.defaultdict(list)
filling = collections.deque(maxlen=20_000)
window = collections.deque((bytes(SIZE) for _ in range(100)), maxlen=100)
pending, done = [], []
todo = [bytes(30_000) for _ in range(2000)]
log = logging.getLogger("trials")


class Clip:
    def __init__(self, before=None):
        self.audio = sample()
        self.before = before

    @functools.lru_cache(maxsize=None)  # noqa: B019
    def length(self):
        return len(self.audio)


class Recorder:
    def __init__(self):
        self.outputs = []

    def record(self):
        self.outputs.append(sample())  # attribute


def sample():
    return os.urandom(16) * (SIZE // 16)


def make_hook():
    batches = []

    def hook():
        batches.append(sample())  # closure

    return hook


def parse():
    record = sample()
    raise ValueError(len(record))


def turn_over(step):
    window.append(sample())
    pending.extend(sample() for _ in range(8))
    if todo:
        done.append(todo.pop())
    if step % 7 == 0:
        pending.clear()


def leak_objects(step, recorder, hook):
    global transcript
    if "attribute" in KINDS:
        recorder.record()
    if "closure" in KINDS:
        hook()
    if "cached_method" in KINDS:
        Clip().length()
    if "exception" in KINDS:
        try:
            parse()
        except ValueError as error:
            failures.append(error)  # exception
    if "two_keepers" in KINDS:
        rows.append(sample())  # two_keepers
        rows_by_step[step] = rows[-1]  # two_keepers
    if "dict_of_lists" in KINDS:
        by_label[step % 5].append(sample())  # dict_of_lists
    # Copying at every step would take more time than a busy machine has.
    if "buffer" in KINDS and step % 5 == 0:
        transcript = transcript + 5 * sample()  # buffer
    if "bounded" in KINDS:
        filling.append(sample())
    if "cycle" in KINDS:
        clip = Clip()
        clip.before = clip


def leak_handles():
    if "handlers" in KINDS:
        log.addHandler(logging.FileHandler(os.devnull))  # handlers
    if "bare_descriptors" in KINDS:
        os.open(os.devnull, os.O_RDONLY)
    if "shared_memory" in KINDS:
        segments.append(mmap.mmap(-1, SIZE))  # shared_memory
    if "threads" in KINDS:
        waiters.append(threading.Thread(target=threading.Event().wait, daemon=True))  # threads
        waiters[-1].start()


def train():
    recorder, hook, latest = Recorder(), make_hook(), None
    arena = (
        mmap.mmap(-1, 8 << 30, mmap.MAP_PRIVATE | 0x4000) if "own_pool" in KINDS else None
    )  # MAP_NORESERVE
    for step in steps():
        batch = [sample() for _ in range(step * 7 % 30)]
        if "calm" not in KINDS:
            turn_over(step)
        leak_objects(step, recorder, hook)
        leak_handles()
        if "chain" in KINDS:
            latest = Clip(latest)  # chain
        if "lost" in KINDS:
            ctypes.CDLL(None).strdup(b"x" * SIZE)
        if arena:
            arena.write(sample())
        if "calm" in KINDS:
            batch.clear()


resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
threading.stack_size(1 << 16)
if "cycle" in KINDS:
    gc.disable()
if "workers" in KINDS and os.fork() and os.fork():
    KINDS.clear()
train()
