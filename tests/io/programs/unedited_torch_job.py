"""Round trips through pandas, pyarrow, datasets, Lightning and distributed checkpoints.

Usage: unedited_torch_job.py STEPS URL...  It knows nothing of gfile, and its steps take the URLs in turn.
"""

import gc
import logging
import os
import pickle
import sys
import warnings

import datasets
import fsspec
import lightning
import mleak
import numpy
import pandas
import pyarrow
import pyarrow.dataset
import pyarrow.fs
import pyarrow.parquet
import torch
import torch.distributed.checkpoint as dcp

ROWS = 400


def make_frame(step):
    """About 200 KB that do not compress, so that a copy kept at each step would be seen."""
    random = numpy.random.default_rng(step)
    text = ["x" + random.bytes(250).hex() for _ in range(ROWS + step)]
    return pandas.DataFrame({"text": text, "part": [number % 2 for number in range(len(text))]})


def use_pandas(root, frame):
    for name in ("table.csv", "table.csv.gz"):
        frame.to_csv(f"{root}/{name}", index=False)
        assert pandas.read_csv(f"{root}/{name}").equals(frame)
    frame.to_parquet(f"{root}/table.parquet")
    assert pandas.read_parquet(f"{root}/table.parquet").equals(frame)


def use_pyarrow(root, frame):
    table = pyarrow.Table.from_pandas(frame)
    pyarrow.parquet.write_table(table, f"{root}/table.parquet")
    assert pyarrow.parquet.read_table(f"{root}/table.parquet").equals(table)
    options = {"partitioning": ["part"], "partitioning_flavor": "hive", "format": "parquet"}
    pyarrow.dataset.write_dataset(table, f"{root}/set", existing_data_behavior="delete_matching", **options)
    odd = pyarrow.dataset.dataset(f"{root}/set/", partitioning="hive").filter(
        pyarrow.dataset.field("part") == 1
    )
    assert pickle.loads(pickle.dumps(odd.filesystem)).equals(odd.filesystem)
    assert odd.to_table()["text"].to_pylist() == list(frame.text[1::2])


def use_datasets(root, frame):
    """The file changes at each step, so the library's cache must notice."""
    datasets.Dataset.from_pandas(frame).to_parquet(f"{root}/files/train.parquet")
    options = {"data_files": f"{root}/files/*.parquet", "split": "train"}
    loaded = datasets.load_dataset(
        "parquet", download_config=datasets.DownloadConfig(use_etag=True), **options
    )
    streamed = datasets.load_dataset("parquet", streaming=True, **options)
    assert list(loaded["text"]) == [row["text"] for row in streamed] == list(frame.text)
    saved = f"{root}/saved-{len(frame)}"  # a process never downloads one such URL afresh
    loaded.save_to_disk(saved)
    assert list(datasets.load_from_disk(saved)["text"]) == list(frame.text)


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(200, 200)

    def training_step(self, batch):
        loss = self.layer(batch).square().mean()
        self.log("loss", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def use_lightning(root, frame):
    def fit(epochs, **options):
        logger = lightning.pytorch.loggers.CSVLogger(root)
        quiet = {"enable_progress_bar": False, "enable_model_summary": False}
        trainer = lightning.Trainer(max_epochs=epochs, logger=logger, log_every_n_steps=1, **quiet)
        trainer.fit(Model(), torch.utils.data.DataLoader(torch.ones(2, 200)), **options)
        return trainer

    first = fit(1)
    second = fit(2, ckpt_path=first.checkpoint_callback.best_model_path)
    assert second.global_step == 4 and second.logger.version == 1
    assert list(pandas.read_csv(f"{second.logger.log_dir}/metrics.csv").step) == [2, 3]
    restored = Model.load_from_checkpoint(second.checkpoint_callback.best_model_path)
    assert torch.equal(restored.layer.weight, second.model.layer.weight)
    fs, path = fsspec.url_to_fs(root)
    fs.rm(path, recursive=True)


def use_checkpoint(root, frame):
    saved, loaded = {"weight": torch.rand(200, 250)}, {"weight": torch.zeros(200, 250)}
    dcp.save(saved, checkpoint_id=root)
    dcp.load(loaded, checkpoint_id=root)
    assert torch.equal(saved["weight"], loaded["weight"])


def stream_text(root):
    """For these formats, datasets hands the file system options that are meant for others."""
    for kind, name, header in (("csv", "table.csv.gz", 0), ("text", "table.csv", 1)):
        rows = datasets.load_dataset(kind, data_files=f"{root}/{name}", split="train", streaming=True)
        assert len(list(rows)) == len(pandas.read_csv(f"{root}/{name}")) + header


def fail_to_write(root):
    class Unprintable:
        def __str__(self):
            raise KeyError

    def write_csv(url):
        pandas.DataFrame({"text": ["a", Unprintable()]}).to_csv(url, chunksize=1)

    def write_parquet(url):
        with pyarrow.parquet.ParquetWriter(url, pyarrow.schema([])):
            raise KeyError

    for write, url in ((write_csv, f"{root}/table.csv"), (write_parquet, f"{root}/table.parquet")):
        fs, path = fsspec.url_to_fs(url)
        old = fs.cat(path)
        try:
            write(url)
        except KeyError:
            assert fs.cat(path) == old
        else:
            raise AssertionError(f"{url} was written")


def check_pyarrows_own_client():
    options = f"endpoint_override={os.environ['AWS_ENDPOINT_URL']}&region=us-east-1"
    own, _ = pyarrow.fs.FileSystem.from_uri(f"s3://bucket/key?{options}")
    assert type(own) is pyarrow.fs.S3FileSystem and isinstance(own, pyarrow.fs.FileSystem)


def main(steps, *roots):
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("ignore", FutureWarning)
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    datasets.disable_progress_bars()
    gc.freeze()
    for step in range(int(steps)):
        frame = make_frame(step)
        for use in (use_pandas, use_pyarrow, use_datasets, use_lightning, use_checkpoint):
            use(f"{roots[step % len(roots)]}/{use.__name__.removeprefix('use_')}", frame)
        gc.collect()
        mleak.step()
    stream_text(f"{roots[0]}/pandas")
    fail_to_write(f"{roots[0]}/pandas")
    check_pyarrows_own_client()
    print(steps, "steps")


main(*sys.argv[1:])
