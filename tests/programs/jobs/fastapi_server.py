"""FastAPI under uvicorn answers a burst of requests on one connection, and then idles.
Mechanism: with `leak`, the last embedding of every user is remembered.
Needs: jobs
Expect: leak heap
Step: request
Usage: fastapi_server.py [LENGTH [leak]]
"""

import contextlib
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv

app = FastAPI()
weights = np.random.default_rng(0).random((64, 2048), np.float32)
last_seen = {}


class Query(BaseModel):
    user: int
    text: str


@app.post("/embed")
def embed(query: Query):
    vector = weights[[ord(letter) % 64 for letter in query.text]].mean(0)  # allocates
    if LEAK:
        last_seen[query.user] = vector  # culprit
    return {"embedding": vector[:16].tolist()}


listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
arguments = map(str, [listener.getsockname()[1], 1000 * LENGTH, 1 + LENGTH // 2])
client = subprocess.Popen([sys.executable, Path(__file__).with_name("_client.py"), *arguments])
with contextlib.suppress(KeyboardInterrupt):
    uvicorn.Server(uvicorn.Config(app)).run([listener])
sys.exit(client.wait())
