"""For real hardware. Usage: gpu_torch.py stock | mleak, then train | streams | graph | peers | full"""

import sys

import mleak.allocator
import torch
from torch import nn

SIZE, LONG = 1 << 22, 200_000_000  # floats in a block; cycles of a slow kernel


def make_job():
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(128, 4, 512, dropout=0, batch_first=True)
    model = nn.Sequential(nn.Conv1d(32, 32, 3, padding=1), nn.TransformerEncoder(layer, 2)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def step(batch):
        optimizer.zero_grad()
        loss = (model(batch) - batch.flip(1)).square().mean()
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def train():
    step = make_job()
    print([step(torch.randn(4 + number % 13, 32, 128).cuda()).item() for number in range(100)])


def streams():
    """A slow reader must still see its data after the writer has freed it and written more."""
    readers, sums = [torch.cuda.Stream() for _ in range(3)], []
    for number in range(12):
        data, reader = torch.full((SIZE,), number, device="cuda"), readers[number % 3]
        reader.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(reader):
            torch.cuda._sleep(LONG)
            sums.append(data.sum())
        data.record_stream(reader)
        del data
    torch.cuda.synchronize()
    assert [total.item() for total in sums] == [number * SIZE for number in range(12)]


def graph():
    step, batch, side = make_job(), torch.randn(8, 32, 128).cuda(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(batch)
    torch.cuda.current_stream().wait_stream(side)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        loss = step(batch)
    for _ in range(20):
        torch.cuda.empty_cache()
        bystanders = [torch.ones(1 << power, device="cuda") for power in range(8, 23)]
        captured.replay()
        print(loss.item())
        assert all(tensor.eq(1).all() for tensor in bystanders)


def peers():
    data = torch.arange(SIZE, device="cuda:0")
    assert data.to("cuda:1").add(1).to("cuda:0").sub(1).equal(data)


def full():
    kept = []
    try:
        while True:
            kept.append(torch.zeros(SIZE * 16, device="cuda"))
    except torch.cuda.OutOfMemoryError as error:
        print(error)
    del kept[::2]
    assert not torch.zeros(SIZE * 16 * len(kept) // 2, device="cuda")[::SIZE].any()


ours = sys.argv[1] == "mleak"
if ours:
    mleak.allocator.use_for_torch()
torch.use_deterministic_algorithms(True)
globals()[sys.argv[2]]()
assert bool(mleak.allocator.stats("cuda:0")["allocations"]) == ours
