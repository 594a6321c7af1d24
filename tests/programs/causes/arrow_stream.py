"""One buffer of Arrow's is written to for ever. The twin has the setting that shows its blocks.

Needs: data
Cause: private_pool
Cure: ARROW_DEFAULT_MEMORY_POOL=system
Snapshots: 0
Reveals: nothing more
"""

import hashlib

import pyarrow as pa

log = pa.BufferOutputStream()
for number in range(1000):
    log.write(hashlib.shake_128(b"%d" % number).digest(100000))
