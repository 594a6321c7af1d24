"""The servers' client. It sends a burst over one connection, leaves the server idle, and stops it."""

import http.client
import json
import os
import signal
import sys
import time

port, requests, idle_seconds = map(int, sys.argv[1:])
try:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for number in range(requests):
        body = json.dumps({"user": number, "text": f"query {number % 700}"}).encode()
        connection.request("POST", "/embed", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        assert response.status == 200 and response.read()
    connection.close()
    time.sleep(idle_seconds)
finally:
    os.kill(os.getppid(), signal.SIGINT)
