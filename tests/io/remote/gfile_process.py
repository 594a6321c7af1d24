"""mleak.gfile in a process of its own, where a library can be preloaded, used as if it were in the test's.

Run as a program, this file is that process. It makes each call that arrives, and sends back the result.
There the module also has `execute(code, values)` and `evaluate(code)`, since callbacks cannot be sent.
"""

import functools
import os
import pickle
import signal
import sys
import textwrap

MODULE = 0
HUNG_AFTER = 180  # real seconds


def send(pipe, message):
    pickle.dump(message, pipe)
    pipe.flush()


class Handle:
    """The module, or a file that it has opened. Each call sees the test's present environment."""

    def __init__(self, process, number=MODULE):
        self.process, self.number = process, number

    def __getattr__(self, name):
        return functools.partial(self.call, name)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        return self.call("__exit__", kind, error, None)

    def call(self, name, *arguments):
        send(self.process.stdin.buffer, (dict(os.environ), self.number, name, arguments))
        assert self.process.stdout.buffer.peek(), (
            f"status {self.process.wait()}: {self.process.stderr.read()}"
        )
        kind, value = pickle.load(self.process.stdout.buffer)
        if kind == "error":
            raise value
        return Handle(self.process, value) if kind == "file" else value


def read(gfile, path):
    with gfile.GFile(path, "rb") as file:
        return file.read()


def write(gfile, path, data, piece=1 << 40, mode="wb"):
    with gfile.open(path, mode) as file:
        for start in range(0, len(data), piece):
            file.write(data[start : start + piece])


def serve_calls():
    from mleak import gfile

    targets, applied, names = {MODULE: gfile}, None, {"gfile": gfile}
    gfile.execute = lambda code, values=(): exec(textwrap.dedent(code), names.update(values) or names)
    gfile.evaluate = lambda code: eval(code, names)
    while sys.stdin.buffer.peek():
        environment, number, name, arguments = pickle.load(sys.stdin.buffer)
        if environment != applied:
            os.environ.clear()
            os.environ.update(applied := environment)
        signal.alarm(HUNG_AFTER)
        try:
            reply = "value", getattr(targets[number], name)(*arguments)
        except Exception as error:
            reply = "error", error
        if hasattr(reply[1], "close"):
            targets[len(targets)] = reply[1]
            reply = "file", len(targets) - 1
        send(sys.stdout.buffer, reply)


if __name__ == "__main__":
    serve_calls()
