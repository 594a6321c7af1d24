"""One line loads for the first two thirds, and another holds a large result now and then, the last at the end.

Needs: python
Expect: clean
"""

import ctypes

step = ctypes.CDLL(None).mleak_mark_step
shards = []
for number in range(100):
    result = [bytes(200000) for _ in range(30)] if number % 25 > 20 or number % 25 < 2 else None
    shards += [bytes(200000) for _ in range(number < 68)]
    step()
