"""Tasks that have finished are kept, with their results. Cancelling them would change nothing.

Needs: python
Cause: none
"""

import asyncio
import hashlib


async def fetch(number):
    return hashlib.shake_128(b"%d" % number).digest(100000)


async def crawl():
    tasks = []
    for number in range(600):
        tasks.append(asyncio.create_task(fetch(number)))
        await tasks[-1]


asyncio.run(crawl())
