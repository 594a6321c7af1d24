"""Usage: soak.py OPERATIONS. Mixes the calls of gfile, failing ones too. Nothing may be left."""

import contextlib
import gc
import os
import pickle
import random
import sys
import warnings

import mleak
from mleak import gfile

ROUND = 500
NAMES = ["a", "b", "a", "b", "c.gz", "e.zst", "d", "d/a", "a/b", "missing/é", "nul\0"]
choose = random.Random(0)


def path():
    return choose.choice(["", "", "ram://soak/", "ram://soak/", "./", "nope://"]) + choose.choice(NAMES)


def data():
    return choose.choice(
        [b"", "é\r\n", b"\xff\n", b"line\n" * 20, bytearray(50), 3]
        + [bytes(40_000)] * (choose.random() < 0.1)
    )


def size():
    return choose.choice([-2, -1, 0, 1, 10, 20_000])


OPENERS = [
    lambda: gfile.GFile(path(), choose.choice(["r", "rb", "w", "a", "r+", "w+b", "x"])),
    lambda: gfile.GFile(path(), choose.choice(["r+", "w+b"]), choose.choice(["latin-1", "utf-16"])),
    lambda: gfile.open(path(), choose.choice(["r", "rb", "wb", "a", "r+b", "xb"])),
    lambda: gfile.open("ram://soak/" + choose.choice(NAMES), "wb", atomic=True),
    lambda: gfile.TFRecordWriter(choose.choice([path(), "/dev/full"]), choose.choice(["", "", "", "ZLIB"])),
    lambda: gfile.tf_record_iterator(path(), choose.choice(["", "", "ZLIB"])),
]
METHODS = {
    "write": lambda: [data()],
    "read": lambda: [size()],
    "read1": lambda: [size()],
    "readline": lambda: [size()],
    "readinto": lambda: [bytearray(100)],
    "peek": lambda: [size()],
    "pread": lambda: [size(), size()],
    "seek": lambda: [size(), choose.randrange(3)],
    "truncate": lambda: [size()],
    **dict.fromkeys(["__next__", "tell", "size", "flush", "seekable", "reopen", "close"], list),
}
ON_PATHS = [
    *(
        lambda call=call: call(path())
        for call in (
            gfile.exists,
            gfile.isdir,
            gfile.stat,
            gfile.listdir,
            gfile.mkdir,
            gfile.remove,
            gfile.rmtree,
        )
    ),
    lambda: gfile.makedirs(choose.choice(["d", "a/b/c"])),
    lambda: gfile.glob(choose.choice(["*", "*/[ab]", "ram://soak/**", "nope://*"]), recursive=True),
    lambda: list(gfile.walk(choose.choice([".", path()]))),
    lambda: next(gfile.scandir(choose.choice([".", path()]), recursive=True), None),
    lambda: gfile.remove_all([path(), path()]),
    lambda: gfile.copy(path(), "ram://soak/b", choose.random() < 0.5),
    lambda: gfile.copy(choose.choice(NAMES), path(), choose.random() < 0.5),
    lambda: gfile.rename(path(), path(), choose.random() < 0.5),
]


def operate(files):
    slot, chance = choose.randrange(len(files)), choose.random()
    if chance < 0.25:
        choose.choice(ON_PATHS)()
    elif chance < 0.4 or not files[slot]:
        files[slot] = None
        files[slot] = choose.choice(OPENERS)()
    else:
        name = choose.choice([name for name in METHODS if hasattr(files[slot], name)])
        getattr(files[slot], name)(*METHODS[name]())


def one_round():
    files, failures = [None] * 6, 0
    gfile.mkdir("soak")
    os.chdir("soak")
    for _ in range(ROUND):
        try:
            operate(files)
        except gfile.errors.OpError as error:
            failures += 1
            if failures % 50 == 0:
                pickle.loads(pickle.dumps(error))
        except (ValueError, TypeError, OSError, StopIteration):
            failures += 1
    files.clear()
    gc.collect(0)
    os.chdir("..")
    gfile.rmtree("soak")
    with contextlib.suppress(gfile.errors.NotFoundError):
        gfile.rmtree("ram://soak")
    return failures


def main():
    sys.unraisablehook = lambda report: None  # writers that are dropped on /dev/full
    warnings.simplefilter("ignore")
    descriptors, rounds, failures = os.listdir("/proc/self/fd"), int(sys.argv[1]) // ROUND, 0
    for _ in range(rounds):
        failures += one_round()
        mleak.step()
    assert (os.listdir("/proc/self/fd"), gfile.buffer_memory()) == (descriptors, 0)
    assert 0.1 < failures / (rounds * ROUND) < 0.9
    print(f"{rounds * ROUND} operations, {failures} of which failed")


main()
