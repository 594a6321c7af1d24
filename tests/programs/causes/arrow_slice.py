"""Ten rows of each table are kept, and keep the table.

Needs: data
Cause: view_of_base
Cure: .take(
Usage: arrow_slice.py [fixed]
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

FIXED = "fixed" in sys.argv

if not FIXED:  # as the advice for its own pool has it
    pa.set_memory_pool(pa.system_memory_pool())
column, samples = pa.array(np.arange(50000.0)), []
for number in range(200):
    table = pa.table({"x": pc.sin(pc.add(column, number))})
    samples.append(table.take(list(range(10))) if FIXED else table.slice(0, 10))
