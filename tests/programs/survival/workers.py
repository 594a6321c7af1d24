# Stresses multiprocessing workers, as a DataLoader uses them. A forked worker ends in os._exit, a
# second is stopped by SIGTERM, a spawned one is a fresh interpreter; each leaks 10 x 4096 bytes.
# Also subprocess with close_fds.
# Planted: fn=leak_in_worker count=30 bytes=122880
import ctypes
import multiprocessing as mp
import subprocess
import time

malloc = ctypes.pythonapi.PyMem_RawMalloc
malloc.restype = None
malloc.argtypes = [ctypes.c_size_t]


def leak_in_worker():
    for _ in range(10):
        malloc(4096)


def work(pipe, linger):
    leak_in_worker()
    pipe.send(1)
    if linger:
        time.sleep(60)


if __name__ == "__main__":
    for method, linger in (("fork", False), ("fork", True), ("spawn", False)):
        ctx = mp.get_context(method)
        ours, theirs = ctx.Pipe()
        p = ctx.Process(target=work, args=(theirs, linger))
        p.start()
        theirs.close()
        ours.recv()
        if linger:
            p.terminate()
        p.join()
        assert p.exitcode == (-15 if linger else 0), (method, p.exitcode)
    subprocess.check_call(["/bin/true"], close_fds=True)
    print("ok")
