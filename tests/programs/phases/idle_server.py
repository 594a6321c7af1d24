"""Mechanism: a server keeps a thumbnail for each request of a burst, and then polls for most of the run.
Needs: python
Expect: leak heap
Step: request
Usage: idle_server.py [fixed]
"""

import http.client
import http.server
import os
import sys
import time

FIXED = "fixed" in sys.argv
thumbnails = {}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        thumbnail = self.path.encode().ljust(200000)  # allocates
        thumbnails[None if FIXED else self.path] = thumbnail  # culprit
        self.send_response_only(204)
        self.end_headers()


server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
server.timeout = 0.005
client = os.fork()
if not client:
    for number in range(300):
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request("GET", f"/{number}.png")
        connection.getresponse().close()
    time.sleep(3)
    os._exit(0)
while os.waitpid(client, os.WNOHANG) == (0, 0):
    server.handle_request()
    heartbeat = [str(number) for number in range(200)]
