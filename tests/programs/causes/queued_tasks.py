"""Each connection has a task that reads from its queue, and that is kept after the connection has gone.

Needs: python
Cause: pending_tasks
Cure: cancel()
Usage: queued_tasks.py [fixed]
"""

import asyncio
import sys
import zlib

FIXED = "fixed" in sys.argv


async def forward(queue, buffer):
    while True:
        buffer += await queue.get()


async def serve():
    readers = set()
    for _ in range(600):
        buffer = bytearray(100000)
        reader = asyncio.create_task(forward(asyncio.Queue(), buffer))
        readers.add(reader)
        reader.add_done_callback(readers.discard)
        await asyncio.sleep(0)
        zlib.compress(buffer)
        if FIXED:
            reader.cancel()


asyncio.run(serve())
