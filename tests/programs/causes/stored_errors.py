"""Each failure is kept for a summary, and keeps the batch that it failed on.

Needs: python
Cause: stored_exception
Cure: str(error)
Usage: stored_errors.py [fixed]
"""

import sys
import zlib

FIXED = "fixed" in sys.argv


def parse(number):
    batch = bytearray(200000)
    zlib.compress(batch)
    raise ValueError(f"bad record {number}")


failures = []
for number in range(300):
    try:
        parse(number)
    except ValueError as error:
        failures.append({"number": number, "error": str(error) if FIXED else error})
