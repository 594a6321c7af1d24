"""Small objects leak from one function while another makes far more temporaries, and so
triggers most of CPython's new arenas. Blaming whoever maps an arena names the wrong one.

Needs: python
Expect: leak heap
Usage: innocent_neighbour.py [fixed]
"""

import sys

FIXED = "fixed" in sys.argv
seen = None


def remember(step):
    global seen
    for i in range(20):
        seen = ("sample-%d-%d" % (step, i), None if FIXED else seen)  # culprit


def tokenize(step):
    return len([str(step + i) for i in range(2000)])


for step in range(4000):
    remember(step)
    tokenize(step)
