"""A list and a dict keep the same rows. The dict's keys alone would make it a leak."""

import os

from _pace import steps

rows, rows_by_text = [], {}
for _ in steps():
    rows.append(os.urandom(200_000))
    rows_by_text[os.urandom(30_000)] = rows[-1]
