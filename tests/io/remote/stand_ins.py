"""Small HTTP servers on loopback: one that answers as a test tells it, and proxies before MinIO."""

import contextlib
import dataclasses
import http.client
import http.server
import itertools
import random
import re
import socket
import struct
import subprocess
import threading
import urllib.parse


@dataclasses.dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes
    connection: int
    socket: socket.socket

    @property
    def query(self):
        return dict(urllib.parse.parse_qsl(self.target.partition("?")[2], keep_blank_values=True))


@dataclasses.dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = dataclasses.field(default_factory=dict)
    # After `sent` bytes of the body, or before the head if that is None: "close", "reset" or "stall".
    fault: str = ""
    sent: object = None


def error_reply(status, code, message="made up by the test", **headers):
    return Reply(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode(), headers)


def openssl(*arguments, folder):
    subprocess.run(["openssl", *arguments], cwd=folder, check=True, capture_output=True)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.number = next(self.server.numbers)

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def serve(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        request = Request(self.command, self.path, self.headers, body, self.number, self.connection)
        if len(request.body) < length:
            self.close_connection = True
            return
        self.server.requests.append(dataclasses.replace(request, body=request.body[:4096]))
        reply = self.server.answer(request)
        if not reply.fault or reply.sent is not None:
            headers = {"Content-Length": len(reply.body)} | reply.headers
            head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            self.wfile.write(f"HTTP/1.1 {reply.status} Status\r\n{head}\r\n".encode())
            if self.command != "HEAD":
                self.wfile.write(memoryview(reply.body)[: reply.sent])
        if reply.fault == "stall":
            self.server.clock.keep_silent(self.connection)
        if reply.fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()
        self.close_connection = bool(reply.fault)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class Server(http.server.ThreadingHTTPServer):
    """Calls `answer` with each Request, and keeps them all in `requests`. To stall, it needs a FakeClock."""

    request_queue_size = 128
    block_on_close = False

    def __init__(self, answer, tls=None, clock=None):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        # Not server_bind, which looks up the machine's name.
        self.socket.bind(self.server_address)
        self.server_activate()
        self.host = f"127.0.0.1:{self.socket.getsockname()[1]}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.answer = answer
        self.clock = clock
        self.requests = []
        self.numbers = itertools.count()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Proxy(Server):
    """Stands before MinIO. `rule(request)` may return a Reply, perhaps one that it got from `forward`."""

    def __init__(self, port, **options):
        self.port = port
        self.rule = lambda request: None
        super().__init__(lambda request: self.rule(request) or self.forward(request), **options)

    def forward(self, request, without=()):
        headers = {name: value for name, value in request.headers.items() if name.lower() not in without}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as upstream:
            upstream.request(request.method, request.target, request.body or None, headers)
            response = upstream.getresponse()
            dropped = ("transfer-encoding", "connection")
            kept = {name: value for name, value in response.getheaders() if name.lower() not in dropped}
            return Reply(response.status, response.read(), kept)


class GoogleProxy(Proxy):
    """Makes MinIO speak as Google's store does, with x-goog- headers in place of x-amz- ones."""

    def forward(self, request, without=()):
        # Google speaks as S3 does to a client that signs with an HMAC key.
        if request.headers.get("authorization", "").startswith("AWS4-"):
            return super().forward(request, without)
        headers = {}
        for name, value in ((name.lower(), value) for name, value in request.headers.items()):
            if name.startswith("x-amz-") or name == "if-none-match":
                return error_reply(400, "InvalidArgument", f"{name} is for S3")
            if (name, value) == ("x-goog-if-generation-match", "0"):
                headers["if-none-match"] = "*"
            elif name != "authorization":  # MinIO knows no bearer tokens
                headers[name.replace("x-goog-", "x-amz-")] = value
        reply = super().forward(dataclasses.replace(request, headers=headers), without)
        reply.headers = {re.sub("(?i)^x-amz-", "x-goog-", name): text for name, text in reply.headers.items()}
        return reply


def first_times(count, rule, when=lambda request: True):
    """A rule that applies only to the first `count` requests that `when` accepts."""
    seen = itertools.count()
    return lambda request: rule(request) if when(request) and next(seen) < count else None


class Chaos:
    """A rule that spoils one request in five, in each of the ways in turn."""

    def __init__(self, proxy, seed):
        self.proxy = proxy
        self.random = random.Random(seed)
        self.ways = [*self.before_the_store(), *self.after_the_store(), self.damaged_upload]
        self.lock = threading.Lock()
        self.spoiled = self.passed = 0

    def __call__(self, request):
        with self.lock:
            if self.random.randrange(5):
                self.passed += 1
                return None
            way = self.ways[self.spoiled % len(self.ways)]
            self.spoiled += 1
        return way(request)

    def before_the_store(self):
        statuses = [
            (408, "RequestTimeout"),
            (429, "TooManyRequests"),
            (500, "InternalError"),
            (502, "Gateway"),
        ]
        statuses += [(503, "SlowDown"), (504, "Timeout"), (200, "InternalError")]
        replies = [error_reply(*status) for status in statuses]
        for reply in replies + [Reply(fault=fault) for fault in ("close", "reset", "stall")]:
            yield lambda request, reply=reply: reply

    def after_the_store(self):
        """The store has done the work, and all or part of its reply is lost."""

        def spoil(request, fault, partly):
            reply = self.proxy.forward(request)
            sent = self.random.randrange(len(reply.body)) if partly and reply.body else None
            return dataclasses.replace(reply, fault=fault, sent=sent)

        for fault, partly in itertools.product(("close", "reset", "stall"), (True, False, True)):
            yield lambda request, fault=fault, partly=partly: spoil(request, fault, partly)

    def damaged_upload(self, request):
        if request.method != "PUT" or not request.body:
            return Reply(fault="close")
        damaged = bytes([request.body[0] ^ 1]) + request.body[1:]
        return self.proxy.forward(dataclasses.replace(request, body=damaged))
