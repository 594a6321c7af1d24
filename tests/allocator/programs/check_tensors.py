"""Runs a script, then again while asking the host heap about the result of every operation.

Usage: check_tensors.py SCRIPT STEPS
"""

import ctypes
import runpy
import sys

import torch
from mleak.allocator._library import HOST, library
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class Checker(TorchDispatchMode):
    served = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        for tensor in tree_leaves(result):
            storage = tensor.untyped_storage() if isinstance(tensor, torch.Tensor) else None
            # A loader's finished batch is in a file that two processes map, and comes from no allocator.
            if storage is not None and storage.nbytes() and not storage.is_shared():
                size, address = ctypes.c_size_t(), ctypes.c_void_p(storage.data_ptr())
                library().mleak_alloc_size(ctypes.c_void_p(heap), address, ctypes.byref(size))
                assert size.value == storage.nbytes(), function
                self.served += 1
        return result


del sys.argv[0]
runpy.run_path(sys.argv[0])
heap, sys.argv[1] = library().mleak_shared_find(HOST), "2"
with Checker() as checker:
    runpy.run_path(sys.argv[0])
print(checker.served)
