"""Under MLEAK_ALLOC_LIMIT=64M and MLEAK_ALLOC_POISON=1, with the caching allocator."""

import mleak.allocator
import torch

for kind in (torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64):
    assert torch.empty(1001, dtype=kind).isnan().all()
assert torch.empty(0).untyped_storage().data_ptr() == 0
kept = torch.ones(10 << 20)
for _ in range(3):
    try:
        torch.ones(10 << 20)
    except RuntimeError as error:
        message = str(error)
print(message)
assert kept.mean() == 1 and mleak.allocator.stats()["failures"] == 3
del kept
mleak.allocator.trim()
assert mleak.allocator.stats(torch.device("cpu"))["reserved"] <= 2 << 20
