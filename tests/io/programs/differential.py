"""Usage: differential.py FIRST_SEED SEEDS. Gives TensorFlow and mleak the same random operations.

Each works in a folder of its own. Results, classes of errors and the folders must agree after every step.
An operation is left out only where docs/gfile.md lists a difference; `differs` and `Handle` name each.
"""

import collections
import gzip
import logging
import os
import random
import shutil
import sys
import tempfile

import tensorflow as tf
from mleak import gfile

STEPS = 60
NAMES = ["a", "b.txt", "C.txt", ".h", "d", "e", "é", "x y", "[1]"]
PATTERNS = [
    "*",
    "*.txt",
    "?",
    "**",
    "[a-d]*",
    "[!a]",
    "[^.]*",
    "[[:upper:]]*",
    r"\[1\]",
    "{a,d}",
    "d",
    "b.*t",
    "é*",
]
TEXTS = ["", "a", "line\n", "crlf\r\n", "\n\n", "no end", "é今\n", "\ufeffmark\n", "x" * 20_000 + "\n", "\0"]
MODES = ["r", "rb", "r", "rb", "w", "wb", "a", "ab", "r+", "w+", "a+", "a+b", "rt", "x"]
counts = collections.Counter()


def outcome(folder, action):
    os.chdir(folder)
    try:
        return action()
    except (tf.errors.OpError, TypeError, ValueError) as error:
        return type(error).__name__


def content(folder):
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in folders + files):
            status = os.lstat(path)
            found[path[len(folder) :]] = status.st_mode, read(path) if os.path.isfile(path) else None
    return found


def read(path):
    with open(path, "rb") as file:
        return file.read()


def differs(name, *paths):
    """The folders are alike here, so the working one answers for both."""
    if name == "copy":
        source, target = paths
        return os.path.isdir(source) or (
            os.path.exists(source) and os.path.exists(target) and os.path.samefile(source, target)
        )
    if name == "rmtree":  # it empties the target of a link
        inside = [
            os.path.join(parent, each)
            for parent, folders, files in os.walk(paths[0])
            for each in folders + files
        ]
        return any(os.path.islink(path) and not os.path.isfile(path) for path in [*paths, *inside])
    return False


class Handle:
    """Follows what one GFile has done, to keep clear of TensorFlow's bugs."""

    def __init__(self, path, mode):
        self.path, self.mode = path, mode
        self.has_read = self.has_sought = self.has_written = False

    def differs(self, name, position):
        data = read(self.path) if os.path.isfile(self.path) else b""
        reads, empties = "r" in self.mode or "+" in self.mode, "w" in self.mode
        if name == "write":
            # r+ empties the file; appended data never appears; seek never moves writes.
            return (self.mode == "r+" and data and not self.has_written) or (
                self.has_read and self.mode.strip("b") != "r"
            )
        if name in ("flush", "size"):
            return False
        if name == "close":
            return empties and not self.has_written  # w then close does nothing
        if not reads:
            return name == "seek"
        if (empties and not self.has_written) or os.path.isdir(self.path):
            return True  # w+ reads old content; a directory reads as empty
        if name in ("readline", "readlines", "next"):
            return b"\r" in (data if "b" in self.mode else data.replace(b"\r\n", b""))  # every CR is dropped
        if name == "read" and "b" not in self.mode:
            return any(byte & 0xC0 == 0x80 for byte in data[position : position + 1])  # it splits a character
        return False


class Trial:
    def __init__(self, seed, folders):
        self.random, self.folders, self.history = random.Random(seed), folders, [f"seed {seed}"]

    def path(self, names=NAMES):
        depth = self.random.choice([0, 0, 0, 1, 1, 2])
        folders = self.random.choices(
            ["d", "d", "e", "a"] if names is NAMES else ["d", "e", "*", "?"], k=depth
        )
        return "/".join([*folders, self.random.choice(names)])

    def both(self, name, arguments, action, subjects=(tf.io.gfile, gfile)):
        self.history.append(f"{name}{arguments!r:.200}")
        theirs, ours = (
            outcome(folder, lambda s=subject: action(s)) for folder, subject in zip(self.folders, subjects)
        )
        assert theirs == ours, "\n".join(
            [*self.history, f"TensorFlow: {theirs!r:.500}\nmleak: {ours!r:.500}"]
        )
        counts["failing" if isinstance(ours, str) and ours.endswith("Error") else "succeeding"] += 1
        return ours

    def on_paths(self):
        name = self.random.choice(
            [
                "exists",
                "isdir",
                "stat",
                "listdir",
                "walk",
                "glob",
                "glob",
                "mkdir",
                "makedirs",
                "remove",
                "rmtree",
                "copy",
                "copy",
                "rename",
                "rename",
            ]
        )
        paths = [
            self.path(PATTERNS if name == "glob" else NAMES)
            for _ in range(2 if name in ("copy", "rename") else 1)
        ]
        if differs(name, *paths):
            counts["left out"] += 1
            return
        flags = [self.random.random() < 0.5] if name in ("copy", "rename", "walk") else []
        form = self.random.choice(
            ["{}", "{}", "./{}", "@/{}", "file://@/{}"]
            + ([".//{}"] if name == "glob" else ["{}/", "no/../{}"])
        )
        # TensorFlow matches nothing where a part with a wildcard follows the //.
        if form == ".//{}" and set(paths[0].partition("/")[0]) & set("*?[\\"):
            counts["left out"] += 1
            return

        def act(module):
            here = os.getcwd()
            result = getattr(module, name)(*(form.format(path).replace("@", here) for path in paths), *flags)
            if name == "stat":
                return result.is_directory, result.is_directory or result.length
            if name == "walk":
                result = [(path, sorted(folders), sorted(files)) for path, folders, files in result]
            return repr(sorted(result)).replace(here, "@") if isinstance(result, list) else result

        self.both(name, (form, *paths, *flags), act)

    def on_file(self):
        path, mode, files = self.path(), self.random.choice(MODES), []
        if self.both("GFile", (path, mode), lambda module: files.append(module.GFile(path, mode))):
            return
        handle, position = Handle(path, mode), 0
        for name in [
            *self.random.choices(
                ["write"] * 4
                + [
                    "read",
                    "read",
                    "readline",
                    "readline",
                    "readlines",
                    "next",
                    "seek",
                    "seek",
                    "tell",
                    "size",
                ],
                k=6,
            ),
            "close",
        ]:
            size = self.random.choice([-1, -2, 0, 1, 3, 10, 30_000])
            arguments = {
                "write": [self.random.choice(TEXTS)],
                "read": [size],
                "seek": [size, self.random.choice([0, 0, 1, 2, 3])],
            }.get(name, [])
            if handle.differs(name, position + max(size, 0)):
                counts["left out"] += 1
                continue

            def act(file, name=name, arguments=arguments):
                try:
                    result = getattr(file, name)(*arguments)
                    return None if name in ("write", "seek") else result  # TensorFlow's give no number
                except StopIteration:
                    return "stopped"
                finally:
                    file.flush()  # TensorFlow's reader and size() see no unflushed write

            result = self.both(name, arguments, act, files)
            if result == "UnicodeDecodeError":
                return  # after a seek into a character; TensorFlow does not read on to the end of one
            if name == "write":
                handle.has_written |= result is None
            elif name not in ("size", "close") and ("r" in mode or "+" in mode):
                handle.has_read = True
                position = self.both("tell", (), lambda file: file.tell(), files)
                if isinstance(position, str):
                    return

    def on_records(self):
        kind = self.random.choice(["", "ZLIB", "GZIP"])
        sizes = self.random.choices(
            [0, 1, 100, 5000, 40_000, 300_000], [4, 4, 4, 4, 2, 1], k=self.random.randrange(8)
        )
        records = [self.random.randbytes(size // 2) + bytes(size - size // 2) for size in sizes]
        options = self.random.choice([{}, {"compression_level": 1}, {"flush_mode": 3}, {"mem_level": 2}])
        readers, written = (tf.compat.v1.io.tf_record_iterator, gfile.tf_record_iterator), []
        for module in (tf.io, gfile):
            with module.TFRecordWriter("records", module.TFRecordOptions(kind, **options)) as writer:
                for record in records:
                    writer.write(record)
            # Only an option of zlib's makes gfile write GZIP with zlib.
            is_zlibs = kind != "GZIP" or options
            written.append(read("records") if is_zlibs else gzip.decompress(read("records")))
            assert all(list(reader("records", kind)) == records for reader in readers), self.history[0]
            with module.TFRecordWriter("records", kind) as writer:
                writer.flush()
                assert list(gfile.tf_record_iterator("records", kind)) == [], self.history[0]
                for count, record in enumerate(records[:3], 1):
                    writer.write(record)
                    writer.flush()
                    assert all(list(reader("records", kind)) == records[:count] for reader in readers), (
                        self.history[0]
                    )
        os.remove("records")
        assert written[0] == written[1], self.history[0]
        counts["record files"] += 2

    def run(self):
        files = {
            path: "".join(self.random.choices(TEXTS, k=5))
            for path in ("b.txt", ".h", "é", "[1]", "d/a", "d/C.txt", "d/d/b.txt")
        }
        for folder in self.folders:
            os.mkdir(folder)
            os.chdir(folder)
            os.makedirs("d/d")
            for path, text in files.items():
                with open(path, "wb") as file:
                    file.write(text.encode())
            os.symlink("b.txt", "x y")
            os.symlink("d/d", "e")
        for _ in range(STEPS):
            os.chdir(self.folders[0])
            self.random.choice([self.on_paths, self.on_file])()
            assert content(self.folders[0]) == content(self.folders[1]), "\n".join(self.history)
        self.on_records()


def main():
    logging.getLogger("tensorflow").setLevel(logging.CRITICAL)
    first, seeds = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as top:
        for seed in range(first, first + seeds):
            folders = [f"{top}/theirs", f"{top}/ours"]
            Trial(seed, folders).run()
            os.chdir(top)
            for folder in folders:
                shutil.rmtree(folder)
    assert min(counts["succeeding"], counts["failing"]) > counts["left out"], counts
    print("agreed:", dict(counts))


main()
