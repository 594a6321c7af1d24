"""Whole tables are kept, in Arrow's own pool. The twin has the setting that shows its blocks.

Now and then the pool takes three mappings, which are then judged by themselves. The cure is the same.

Needs: data
Cause: objects_in_private_pool
Or: private_pool
Exact: 1
Cure: ARROW_DEFAULT_MEMORY_POOL=system
Snapshots: 0
Reveals: tables
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

column, tables = pa.array(np.arange(100000.0)), []
for number in range(150):
    tables.append(pa.table({"x": pc.sin(pc.add(column, number))}))
