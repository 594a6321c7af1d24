"""Each request starts a watcher, which waits for a shutdown long after the request is over.

Needs: python
Cause: pending_tasks
Cure: cancel()
Usage: event_waiters.py [fixed]
"""

import asyncio
import sys
import zlib

FIXED = "fixed" in sys.argv


async def watch(stopping, request):
    await stopping.wait()
    return len(request)


async def serve():
    stopping = asyncio.Event()
    for _ in range(600):
        request = bytearray(100000)
        watcher = asyncio.create_task(watch(stopping, request))
        await asyncio.sleep(0)
        zlib.compress(request)
        if FIXED:
            watcher.cancel()


asyncio.run(serve())
