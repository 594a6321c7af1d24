"""Mechanism: a loop that mostly sleeps keeps each reading. The summary after it is brief, but takes more CPU.
Needs: python
Expect: leak heap
Step: turn
Usage: waits_then_works.py [fixed]
"""

import sys
import time

FIXED = "fixed" in sys.argv

readings = []
for _ in range(100):
    time.sleep(0.05)
    reading = bytearray(b"r") * 1000000  # allocates
    readings.append(len(reading) if FIXED else reading)  # culprit
deadline = time.monotonic() + 0.3
while time.monotonic() < deadline:
    bins = [0.0] * 64
