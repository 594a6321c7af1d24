"""A timeline and an index keep the same events, so mending one of them frees nothing.
The index is a keeper of its own keys too, which stay under the floor.

Needs: python
Expect: leak heap
Keeper: timeline (deque); index (dict)
Usage: two_keepers.py [fixed]
"""

import collections
import hashlib
import sys

FIXED = "fixed" in sys.argv

timeline, index = collections.deque(), {}
for serial in range(800):
    hashlib.pbkdf2_hmac("sha256", b"event", b"salt", 2000)
    key = str(serial).ljust(600)
    event = (key, bytes(20000))  # allocates
    timeline.append(event)  # keeps
    index[key] = event  # keeps
    if FIXED and len(timeline) > 8:
        del index[timeline.popleft()[0]]
