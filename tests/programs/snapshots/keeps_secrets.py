"""Keeps what it reads from its input: in values, and at the end of a long key."""

import ctypes
import sys

shim = ctypes.CDLL(None)
secret = sys.stdin.read()
tenants = {"tenant-" + "x" * 32 + secret: [], "password": secret}
for _ in range(40):
    next(iter(tenants.values())).append((secret, secret.encode() * 20000))
    shim.mleak_mark_step()
sys.exit(shim.mleak_find_keepers())
