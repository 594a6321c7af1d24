"""Each marked line keeps one block of a size of its own, from a different kind of frame."""

import asyncio
import ctypes
import threading

libc = ctypes.CDLL(None)
malloc = libc.malloc


def plain():
    malloc(70001)  # 70001 plain


def far_from_its_start():
    exec(compile("\n" * 700 + "malloc(70002)", "générée 名.py", "exec"))


def generator():
    yield
    malloc(70003)  # 70003 generator


async def coroutine():
    await asyncio.sleep(0)
    malloc(70004)  # 70004 coroutine


def in_thread():
    malloc(70005)  # 70005 in_thread


def looping():
    for i in range(3000):
        try:
            if i == 2999:
                raise KeyError
        except KeyError:
            malloc(70006)  # 70006 looping


def größe():
    malloc(70007)  # 70007 größe


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def compare(first, second):
    malloc(70008)  # 70008 compare
    return 0


def search():
    libc.bsearch(b"a", b"a", 1, 1, compare)


plain()
far_from_its_start()
list(generator())
asyncio.new_event_loop().run_until_complete(coroutine())
thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
looping()
größe()
search()
for number in range(200):  # each code object is likely to take the address of the last
    exec(compile("malloc(80000 + number)", "file%03d.py" % number, "exec"))
