"""Mechanism: every message is raced against a shutdown event, and the wait that loses is never cancelled.
Cancelling them all at exit takes longer than the work did.
Needs: python
Expect: leak heap
Step: turn
Usage: pending_waiters.py [fixed]
"""

import asyncio
import sys

FIXED = "fixed" in sys.argv


async def listen():
    shutdown = asyncio.Event()
    for number in range(20000):
        message = asyncio.create_task(asyncio.sleep(0, number))
        closing = asyncio.create_task(shutdown.wait())  # culprit
        await asyncio.wait([message, closing], return_when=asyncio.FIRST_COMPLETED)  # allocates
        if FIXED:
            closing.cancel()


asyncio.run(listen())
