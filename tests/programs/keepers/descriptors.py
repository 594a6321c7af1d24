"""File and socket objects keep their descriptors open for as long as they are kept.

Needs: python
Expect: leak fd
Keeper: shards (list)
Keeper: connections (dict)
Usage: descriptors.py [fixed]
"""

import hashlib
import socket
import sys

FIXED = "fixed" in sys.argv

shards, connections = [], {}
for number in range(300):
    hashlib.pbkdf2_hmac("sha256", b"shard", b"salt", 4000)
    shard = open(__file__, "rb", buffering=0)  # allocates
    connection = socket.socket(socket.AF_UNIX)  # allocates
    shards.append(shard)  # keeps
    connections[number] = connection  # keeps
    if FIXED:
        shard.close()
        connection.close()
