"""Each kind of variable keeps a leak of its own, beside a data set and a window of the same items.

Needs: python
Expect: leak heap
Keeper: AUDIT (list)
Keeper: Plugin.instances (list)
Keeper: monitor.samples (list)
Keeper: cursor.pages (list)
Keeper: seen (list)
Keeper: backlog (list)
Keeper: memo (dict)
Keeper: outputs (list)
Keeper: settings['trace'] (list)
Keeper: feature_store._cache (dict)
Usage: variables.py [fixed]
"""

import collections
import hashlib
import sys

import feature_store

FIXED = "fixed" in sys.argv
SIZE = 12000
AUDIT = []


def audit(entry):
    AUDIT.append(entry)  # keeps


class Plugin:
    instances = []  # noqa: RUF012

    def __init__(self, state):
        Plugin.instances.append(state)  # keeps


class Monitor:
    def __init__(self):
        self.recent = collections.deque(maxlen=10)
        self.samples = []

    def observe(self, sample):
        self.recent.append(sample)
        self.samples.append(sample)  # keeps


class Cursor:
    __slots__ = ("pages", "position")

    def __init__(self):
        self.pages, self.position = [], 0

    def advance(self, page):
        self.pages.append(page)  # keeps


def make_hook():
    seen = []

    def hook(batch):
        seen.append(batch)  # keeps

    return hook


def consume():
    backlog = []
    while True:
        message = yield
        backlog.append(message)  # keeps


def look_up(key, answer, memo={}):  # noqa: B006
    memo[key] = answer  # keeps


def main():
    dataset = [bytes(4000) for _ in range(3000)]
    monitor, cursor, hook, consumer = Monitor(), Cursor(), make_hook(), consume()
    outputs, settings = [], {"rate": 0.1, "trace": []}
    next(consumer)
    for step in range(500):
        hashlib.pbkdf2_hmac("sha256", dataset[step], b"salt", 3000)
        entry = bytes(SIZE)  # allocates
        state = bytes(SIZE)  # allocates
        sample = bytes(SIZE)  # allocates
        page = bytes(SIZE)  # allocates
        batch = bytes(SIZE)  # allocates
        message = bytes(SIZE)  # allocates
        answer = bytes(SIZE)  # allocates
        output = bytes(SIZE)  # allocates
        event = bytes(SIZE)  # allocates
        features = bytes(SIZE)  # allocates
        if FIXED:
            continue
        audit(entry)
        Plugin(state)
        monitor.observe(sample)
        cursor.advance(page)
        hook(batch)
        consumer.send(message)
        look_up(step, answer)
        outputs.append(output)  # keeps
        settings["trace"].append(event)  # keeps
        feature_store._cache[step] = features  # keeps


main()
