"""Steps that come by the wall clock, so that a job grows at one rate on any machine."""

import time

PER_SECOND = 100


def steps():
    print("ready", flush=True)
    began, done = time.monotonic(), 0
    while True:
        while done < (time.monotonic() - began) * PER_SECOND:
            yield done
            done += 1
        time.sleep(1 / PER_SECOND)
