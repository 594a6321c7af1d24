"""Makes 8 MiB of small objects in each step, and calls malloc only while it has them. Is killed in a rest."""

import os
import signal

from _resting import shim_rests


def step():
    batch = [[b"x" * (200 + item % 2) for item in range(32)] for _ in range(1000)]
    for _ in range(100):
        bytearray(len(batch) * 64)


while not shim_rests():
    step()
os.kill(os.getpid(), signal.SIGKILL)
