"""Usage: web_server.py threads|asyncio. Prints its port, and serves until its input ends."""

import asyncio
import http.server
import sys
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


def with_threads():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


async def keep_alive(reader, writer):
    while line := await reader.readline():
        if line.startswith(b"Content-Length:"):
            length = int(line.split()[1])
        elif line == b"\r\n":
            await reader.readexactly(length)
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
    writer.close()


async def with_asyncio():
    server = await asyncio.start_server(keep_alive, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


serve = with_threads if sys.argv[1] == "threads" else lambda: asyncio.run(with_asyncio())
threading.Thread(target=serve, daemon=True).start()
sys.stdin.read()
