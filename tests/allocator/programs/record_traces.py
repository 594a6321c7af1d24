"""Writes the traces in tests/allocator/traces. Usage: record_traces.py FOLDER

Real PyTorch runs a transformer of 24 layers on the meta device, which computes shapes and no values, and each
storage's birth and death is logged. Streams are modelled: the script says which one a GPU job would use.
"""

import contextlib
import gzip
import io
import random
import sys
import weakref
from pathlib import Path

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

VOCABULARY, WIDTH, HEADS, LAYERS, BATCH = 32000, 1024, 16, 24, 8
COMPUTE, COPY, COMMUNICATION = 0, 1, 2


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.rows, self.names, self.unused, self.stream = ["action,addr,size,stream"], {}, [], COMPUTE

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.is_meta:
                self.note(tensor.untyped_storage())
        return result

    def note(self, storage):
        if id(storage) not in self.names and storage.nbytes():
            self.names[id(storage)] = self.unused.pop() if self.unused else hex(len(self.names))
            self.rows.append(f"alloc,{self.names[id(storage)]},{storage.nbytes()},{self.stream}")
            weakref.finalize(storage, self.forget, id(storage))

    def forget(self, key):
        self.unused.append(self.names.pop(key))
        self.rows.append(f"free,{self.unused[-1]},,")

    @contextlib.contextmanager
    def on(self, stream):
        self.stream = stream
        yield
        self.stream = COMPUTE

    def record_stream(self, tensor, stream):
        self.rows.append(f"record_stream,{self.names[id(tensor.untyped_storage())]},,{stream}")

    def finish(self, stream):
        self.rows.append(f"finish,,,{stream}")


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.project, self.merge = (
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, 3 * WIDTH),
            nn.Linear(WIDTH, WIDTH),
        )
        self.mix = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x):
        query, key, value = self.project(self.norm(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.merge(((query @ key.mT).softmax(-1) @ value).transpose(1, 2).flatten(2))
        return x + self.mix(x)


def make_model():
    layers = (Layer() for _ in range(LAYERS))
    return nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), *layers, nn.Linear(WIDTH, VOCABULARY))


def make_batch(rows=BATCH):
    return torch.zeros(rows, min(int(random.lognormvariate(5.7, 0.6)), 1024), dtype=torch.long)


def train(batches):
    model = make_model()
    optimizer = torch.optim.AdamW(model.parameters(), foreach=False)
    for batch in batches(model):
        nn.functional.cross_entropy(model(batch).flatten(0, 1), batch.flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()


def varying_lengths_training(recorder):
    train(lambda model: (make_batch() for _ in range(12)))


def varying_lengths_streams(recorder):
    """Batches arrive on one stream, and gradients leave on another, which lags behind."""

    def reduce(parameter):
        recorder.record_stream(parameter.grad, COMMUNICATION)
        with recorder.on(COMMUNICATION):
            bucket = parameter.grad.half()
        recorder.record_stream(bucket, COMPUTE)
        parameter.grad = bucket.float()
        if random.random() < 0.1:
            recorder.finish(random.choice([COMPUTE, COMMUNICATION]))

    def batches(model):
        for parameter in model.parameters():
            parameter.register_post_accumulate_grad_hook(reduce)
        for _ in range(8):
            with recorder.on(COPY):
                batch = make_batch()
            recorder.record_stream(batch, COMPUTE)
            yield batch

    train(batches)


@torch.no_grad()
def serving_on_four_streams(recorder):
    """Requests of any size take turns on four streams, and their results are copied out on a fifth."""
    model = make_model()
    for request in range(24):
        with recorder.on(3 + request % 4):
            result = model(make_batch(random.randint(1, BATCH)))
        recorder.record_stream(result, COPY)
        del result
        if random.random() < 0.5:
            recorder.finish(COPY)


for job in (varying_lengths_training, varying_lengths_streams, serving_on_four_streams):
    random.seed(0)
    with torch.device("meta"), Recorder() as recording:
        job(recording)
    with io.TextIOWrapper(gzip.GzipFile(Path(sys.argv[1], f"{job.__name__}.csv.gz"), "w", mtime=0)) as trace:
        print(*recording.rows, sep="\n", file=trace)
