"""Reachable growth inside a private allocator. A ten-row slice keeps its whole table
alive, and Arrow takes the memory from its bundled pool, not from malloc. The twin copies
the rows.

Needs: data
Expect: leak
Usage: arrow_slice_pins.py [fixed]
"""

import sys
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

N = 100
FIXED = "fixed" in sys.argv

rows = pa.array(range(10))
samples = []
with tempfile.NamedTemporaryFile(suffix=".parquet") as shard:
    pq.write_table(pa.table({"x": np.arange(100000.0)}), shard.name, use_dictionary=False)
    for _ in range(N):
        table = pq.ParquetFile(shard.name).read(use_threads=False)  # allocates
        samples.append(table.take(rows) if FIXED else table.slice(0, 10))  # culprit
