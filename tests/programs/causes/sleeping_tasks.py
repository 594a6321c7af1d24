"""Each request starts a heartbeat, which goes on after the request is over.

Needs: python
Cause: pending_tasks
Cure: cancel()
Snapshots: 0
Findings: several
Usage: sleeping_tasks.py [fixed]
"""

import asyncio
import sys

FIXED = "fixed" in sys.argv


async def heartbeat():
    while True:
        await asyncio.sleep(3600)


async def serve():
    for _ in range(30000):
        beating = asyncio.create_task(heartbeat())
        await asyncio.sleep(0)
        if FIXED:
            beating.cancel()


asyncio.run(serve())
