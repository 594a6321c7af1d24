"""Usage: libraries.py LIBRARY... Saves and loads through gfile with each, in several kinds of file."""

import sys

from mleak import gfile


def numpy(name):
    import numpy as np

    array = np.arange(100_000).reshape(100, -1)
    for opener in (gfile.open, gfile.GFile):
        with opener(name, "wb") as file:
            np.save(file, array)
        with opener(name, "rb") as file:
            assert (np.load(file) == array).all()
        with opener(name, "wb") as file:
            np.savez(file, array=array)
        with opener(name, "rb") as file:
            assert (np.load(file)["array"] == array).all()


def torch(name):
    import torch

    for zipped in (True, False):
        with gfile.open(name, "wb", atomic=True) as file:
            torch.save({"weights": torch.arange(50_000)}, file, _use_new_zipfile_serialization=zipped)
        with gfile.open(name, "rb") as file:
            assert torch.load(file)["weights"].equal(torch.arange(50_000))


def pandas(name):
    import pandas as pd

    table = pd.DataFrame({"name": ["é", "b\nc"], "value": [1.5, 2.0]})
    for kind in ("", "b"):
        with gfile.open(name, "w" + kind) as file:
            table.to_csv(file, index=False)
        with gfile.open(name, "r" + kind) as file:
            assert pd.read_csv(file).equals(table)


def pillow(name):
    from PIL import Image

    image = Image.radial_gradient("L")
    for kind in ("PNG", "BMP"):
        with gfile.open(name, "wb") as file:
            image.save(file, kind)
        with gfile.open(name, "rb") as file:
            assert Image.open(file).tobytes() == image.tobytes()


for library in sys.argv[1:]:
    for name in ("file", "ram://file", "file.gz", "file.zst"):
        globals()[library](name)
    print(library)
