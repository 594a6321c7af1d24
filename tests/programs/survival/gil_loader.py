# Stresses the GIL against the loader lock. One thread lists the loaded libraries through
# dl_iterate_phdr with a Python callback (threadpoolctl's way) while another allocates holding the
# GIL. A daemon thread is still allocating, without the GIL, when the interpreter exits.
# Planted: fn=leak_holding_gil count=10 bytes=40960
import ctypes
import threading
import time
import zlib

libc = ctypes.CDLL(None)
malloc = ctypes.pythonapi.PyMem_RawMalloc  # pythonapi keeps the GIL during the call
malloc.restype = None
malloc.argtypes = [ctypes.c_size_t]
inside, done = threading.Event(), threading.Event()


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
def callback(info, size, data):
    inside.set()
    done.wait(0.5)  # bounded: only a thread that blocks while holding the GIL turns this into a hang
    return 1


def leak_holding_gil():
    for _ in range(10):
        malloc(4096)


def background():
    while True:
        zlib.compress(b"x" * 20000)


walker = threading.Thread(target=libc.dl_iterate_phdr, args=(callback, None))
walker.start()
inside.wait()
leak_holding_gil()
done.set()
walker.join()
threading.Thread(target=background, daemon=True).start()
time.sleep(0.05)
print("ok")
