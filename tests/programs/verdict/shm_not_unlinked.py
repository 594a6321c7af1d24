"""/dev/shm leak. A named segment is closed but not unlinked: no fd, mapping or RSS is
left, yet the memory stays in use until the resource tracker removes it after exit.

Needs: data
Expect: leak shm
Usage: shm_not_unlinked.py [fixed]
"""

import sys
from multiprocessing import shared_memory

N = 100
FIXED = "fixed" in sys.argv

SIZE = 256 * 1024
for _ in range(N):
    segment = shared_memory.SharedMemory(create=True, size=SIZE)  # culprit
    segment.buf[:] = b"b" * SIZE
    segment.close()
    if FIXED:
        segment.unlink()
