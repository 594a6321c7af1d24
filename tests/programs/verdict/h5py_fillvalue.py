"""Unreachable native leak. HDF5 allocates the string fill value for the caller and h5py
3.16 never frees it. The twin reads the property once.

Needs: data
Expect: leak heap
Usage: h5py_fillvalue.py [fixed]
"""

import sys
import tempfile

import h5py

N = 10000
FIXED = "fixed" in sys.argv

with tempfile.TemporaryDirectory() as folder, h5py.File(folder + "/labels.h5", "w") as store:
    captions = store.create_dataset("captions", (16,), h5py.string_dtype(), fillvalue=b"?" * 2000)
    blank = captions.fillvalue
    for _ in range(N):
        if not FIXED:
            blank = captions.fillvalue  # culprit
