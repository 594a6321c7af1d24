# Stresses a reference-count leak of small objects. They live in pymalloc's arenas, so malloc never
# sees them. Each is a bytes object of 128 bytes with its header.
# Planted: fn=leak_references count=1000 bytes=128000
import ctypes

incref = ctypes.pythonapi.Py_IncRef
incref.argtypes = [ctypes.py_object]
incref.restype = None


def leak_references(size):
    for _ in range(1000):
        incref(b"x" * size)


leak_references(128 - b"".__sizeof__())
print("ok")
