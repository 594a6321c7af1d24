"""For real hardware."""

import cupy
import mleak.allocator

mleak.allocator.use_for_cupy(limit="1G")
data = cupy.arange(1 << 20, dtype=cupy.int64)
assert mleak.allocator.stats()["live"] == data.nbytes
expected = ((data + 1) * 2).get()
stream = cupy.cuda.Stream(non_blocking=True)
with stream:
    stream.begin_capture()
    result = (data + 1) * 2
    graph = stream.end_capture()
    mleak.allocator.trim()
    bystander = cupy.zeros_like(data)
    graph.launch(stream)
    stream.synchronize()
assert (result.get() == expected).all() and not bystander.any()
try:
    cupy.empty(2 << 30, cupy.uint8)
except cupy.cuda.memory.OutOfMemoryError as error:
    print(error)
