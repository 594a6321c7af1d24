"""A TCP relay on loopback that holds each HTTP request back, as distance would, and counts them."""

from __future__ import annotations

import contextlib
import multiprocessing
import socket
import threading
import time

BUFFER = 1 << 20


class Relay:
    """It runs in a process of its own, so that it takes no turns with the clients in their interpreter."""

    def __init__(self, port: int, delay: float) -> None:
        self.port, self.delay = port, delay
        context = multiprocessing.get_context("fork")
        self.requests = context.Value("q", 0)
        with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            context.Process(target=self.serve, args=(listener,), daemon=True).start()

    def serve(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self.connect, args=(listener.accept()[0],), daemon=True).start()

    def connect(self, client: socket.socket) -> None:
        with client, socket.create_connection(("127.0.0.1", self.port)) as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answered = threading.Event()
            answered.set()
            replies = threading.Thread(target=self.pump, args=(server, client, answered, False))
            replies.start()
            self.pump(client, server, answered, True)
            replies.join()

    def pump(
        self, source: socket.socket, target: socket.socket, answered: threading.Event, asks: bool
    ) -> None:
        """What a client sends after a reply starts a new round trip."""
        buffer = memoryview(bytearray(BUFFER))
        with contextlib.suppress(OSError):
            while count := source.recv_into(buffer):
                if not asks:
                    answered.set()
                elif answered.is_set():
                    answered.clear()
                    with self.requests.get_lock():
                        self.requests.value += 1
                    time.sleep(self.delay)
                target.sendall(buffer[:count])
        for each in (source, target):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
