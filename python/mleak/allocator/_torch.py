"""PyTorch's CUDA tensors."""

from __future__ import annotations

import ctypes
import functools
import importlib

from mleak.allocator._heaps import follow_current_gpu
from mleak.allocator._library import PATH, configure, library

# PyTorch skips a hook that is not set, and memory would then be reused too early.
HOOKS = {
    "set_record_stream_fn": "mleak_torch_record_stream",
    "set_reset_fn": "mleak_torch_empty_cache",
    "set_memory_fraction_fn": "mleak_torch_set_fraction",
    "set_begin_allocate_to_pool": "mleak_torch_begin_pool",
    "set_end_allocate_to_pool_fn": "mleak_torch_end_pool",
    "set_release_pool": "mleak_torch_release_pool",
}


@functools.cache
def _install() -> None:
    torch = importlib.import_module("torch")
    if not torch.version.cuda:
        raise RuntimeError(
            f"PyTorch {torch.__version__} was built without CUDA; "
            "for CPU tensors, start the program with `mleak run --allocator caching --`"
        )
    if torch.cuda.is_initialized():
        raise RuntimeError(
            "PyTorch has started its own allocator; call use_for_torch() before any use of CUDA"
        )
    allocator = torch.cuda.memory.CUDAPluggableAllocator(PATH, "mleak_torch_allocate", "mleak_torch_free")
    for setter, function in HOOKS.items():
        if not hasattr(allocator.allocator(), setter):
            raise RuntimeError(f"PyTorch {torch.__version__} lacks the allocator hook {setter}; upgrade it")
        address = ctypes.cast(getattr(library(), function), ctypes.c_void_p).value
        getattr(allocator.allocator(), setter)(address)
    torch.cuda.memory.change_current_allocator(allocator)
    follow_current_gpu(lambda: torch.cuda.current_device() if torch.cuda.is_initialized() else 0)


def use_for_torch(
    *, limit: int | str | None = None, poison: bool | None = None, plain: bool | None = None
) -> None:
    """Serves every CUDA tensor. Call it before PyTorch first uses CUDA; later calls only change the settings.

    `plain` takes whole segments from cuMemAlloc, for libraries that cannot work with mapped pages.
    """
    configure(True, limit, poison, plain)
    _install()
