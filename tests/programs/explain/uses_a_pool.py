"""Usage: uses_a_pool.py LIBRARY main|thread|rival. One of two calls makes the library's thread leak."""

import ctypes
import os
import sys
import threading

library = ctypes.CDLL(sys.argv[1])
step = ctypes.PyDLL(None).mleak_mark_step


def work():
    for _ in range(100):
        library.compute(0)
        library.compute(256 << 10)  # culprit
        step()


def block_in_a_call(started):
    started.release(), os.read(os.pipe()[0], 1)


if sys.argv[2] == "rival":
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=block_in_a_call, args=[lock], daemon=True).start()
    lock.acquire()
if sys.argv[2] == "thread":
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
else:
    work()
