"""An aiohttp server with an lru_cache answers a burst of requests on one connection, and then idles.
Mechanism: with `leak`, each request leaves a task that waits for ever, and holds its page.
Needs: jobs
Expect: leak heap
Step: request
Usage: aiohttp_server.py [LENGTH [leak]]
"""

import asyncio
import functools
import hashlib
import socket
import subprocess
import sys
from pathlib import Path

from aiohttp import web

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv

unacknowledged = set()


@functools.lru_cache(maxsize=1024)
def render(text):
    return hashlib.shake_128(text.encode()).hexdigest(2048)


async def resend_unless_acknowledged(page):
    await asyncio.Event().wait()  # allocates


async def embed(request):
    query = await request.json()
    page = f"{query['user']}: {render(query['text'])}"  # allocates
    if LEAK:
        unacknowledged.add(asyncio.create_task(resend_unless_acknowledged(page)))  # culprit
    return web.Response(text=page)


app = web.Application()
app.router.add_post("/embed", embed)
listener = socket.create_server(("127.0.0.1", 0))
arguments = map(str, [listener.getsockname()[1], 3000 * LENGTH, 1 + LENGTH // 2])
client = subprocess.Popen([sys.executable, Path(__file__).with_name("_client.py"), *arguments])
web.run_app(app, sock=listener)
sys.exit(client.wait())
