"""Leaks 8 MB, in itself or in the number of forked workers that its argument gives."""

import hashlib
import multiprocessing
import sys

kept = []


def work():
    for _ in range(400):
        kept.append(bytes(0 if "fixed" in sys.argv else 20000))  # culprit
        hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)


count = next((int(argument) for argument in sys.argv if argument.isdigit()), 0)
workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(count)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
if not workers:
    work()
if "wait" in sys.argv:
    print("waiting", flush=True)
    sys.stdin.read()
