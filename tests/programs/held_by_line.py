"""Runs job.py under tracemalloc. At each `# end of PHASE`, notes the MiB that each of its lines holds."""

import collections
import json
import re
import tracemalloc
from pathlib import Path

held = {}


def note(phase):
    held[phase] = lines = collections.Counter()
    for statistic in tracemalloc.take_snapshot().statistics("lineno"):
        if statistic.traceback[0].filename == "job.py":
            lines[statistic.traceback[0].lineno] += statistic.size / 2**20


source = re.sub(r"# end of (\w+)", r"note('\1')", Path("job.py").read_text())
tracemalloc.start()
exec(compile(source, "job.py", "exec"), {"note": note})
print(json.dumps(held))
