"""Round trips through tf.io.gfile, Keras, TensorBoard and etils.

Usage: unedited_tensorflow_job.py STEPS S3_URL  It runs under --gfile, and ends by undoing that.
"""

import gc
import os
import pickle
import sys

import keras
import mleak
import numpy
import tensorflow as tf
from etils import epath
from mleak import gfile
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.tensorflow_stub.io import gfile as stub_gfile
from tensorboard.summary.writer.event_file_writer import EventFileWriter
from tensorflow.io.gfile import GFile, exists, walk
from tensorflow.python.lib.io import file_io

DATA = os.urandom(200_000)


def raises(kind, function, *arguments):
    try:
        function(*arguments)
    except kind:
        return True
    return False


def use_tensorflow(root):
    with tf.io.gfile.GFile(f"{root}/a/file", "wb") as file:
        file.write(DATA)
    tf.compat.v1.gfile.Copy(f"{root}/a/file", f"{root}/a/copy")
    tf.compat.v2.io.gfile.rename(f"{root}/a/copy", f"{root}/moved")
    assert file_io.read_file_to_string(f"{root}/moved", binary_mode=True) == DATA
    assert tf.compat.v1.io.gfile.stat(f"{root}/moved").length == len(DATA)
    assert tf.io.gfile.glob(f"{root}/*/f*") == [f"{root}/a/file"]
    assert list(tf.io.gfile.walk(root)) == [(root, ["a"], ["moved"]), (f"{root}/a", [], ["file"])]
    assert raises(tf.errors.NotFoundError, tf.compat.v1.gfile.Open(f"{root}/missing").read)
    assert raises(tf.errors.AlreadyExistsError, tf.io.gfile.copy, f"{root}/moved", f"{root}/a/file")
    tf.io.gfile.rmtree(root)
    assert not exists(root)


def use_keras(root, model):
    model.save(f"{root}/model.keras")
    loaded = keras.saving.load_model(f"{root}/model.keras")
    assert numpy.array_equal(loaded.get_weights()[0], model.get_weights()[0])
    model.save_weights(f"{root}/model.weights.h5")
    loaded.load_weights(f"{root}/model.weights.h5")


def use_tensorboard(root):
    writer, reader = EventFileWriter(root), EventAccumulator(root)
    for step in range(2):
        writer.add_event(Event(step=step, summary={"value": [{"tag": "loss", "simple_value": step}]}))
        writer.flush()
        assert [event.value for event in reader.Reload().Scalars("loss")] == [0, 1][: step + 1]
    writer.close()
    # This is what TensorBoard uses where there is no TensorFlow.
    with stub_gfile.GFile(f"{root}/stub", "wb") as file:
        file.write(DATA)
    file = stub_gfile.GFile(f"{root}/stub", "rb")
    assert file.read(10) + file.read() == DATA and stub_gfile.stat(f"{root}/stub").length == len(DATA)
    tf.io.gfile.rmtree(root)


def use_etils(root):
    folder = epath.Path(root)
    folder.mkdir(parents=True)
    (folder / "file").write_bytes(DATA)
    assert [path.read_bytes() for path in folder.iterdir()] == [DATA]
    assert raises(FileNotFoundError, (folder / "missing").read_text)
    folder.rmtree()


def check_what_tensorflow_keeps(root):
    """Its C++ must see what Python writes to ram://, and the other way round."""
    file_io.write_string_to_file("ram://folder/from-python", "python")
    tf.io.write_file("ram://folder/from-c", "c++")
    assert tf.io.read_file("ram://folder/from-python") == b"python" and not gfile.exists(
        "ram://folder/from-python"
    )
    tf.io.gfile.copy("ram://folder/from-c", f"{root}/copy")
    tf.io.gfile.copy(f"{root}/copy", "ram://folder/back")
    assert GFile("ram://folder/back").read() == "c++"
    assert raises(tf.errors.AlreadyExistsError, tf.io.gfile.copy, f"{root}/copy", "ram://folder/back")
    assert raises(tf.errors.UnimplementedError, tf.io.gfile.rename, f"{root}/copy", "ram://other")
    checkpoint = tf.train.Checkpoint(weight=tf.Variable(3.0))
    for folder in ("ram://saved", "saved"):
        checkpoint.save(f"{folder}/model")
        checkpoint.weight.assign(0)
        checkpoint.restore(tf.train.latest_checkpoint(folder))
        assert checkpoint.weight.numpy() == 3
    assert raises(tf.errors.UnimplementedError, tf.io.read_file, f"{root}/copy")


def check_undoing(root):
    class Shouting(GFile):
        def write(self, text):
            super().write(text.upper())

    file = Shouting(f"{root}/late", "w")
    assert isinstance(file, file_io.FileIO) and file.name == f"{root}/late"
    file.write("before ")
    gfile.uninstall()
    file.write("after")
    file.close()
    for call in (exists, lambda path: GFile(path).read()):
        assert raises(tf.errors.UnimplementedError, call, f"{root}/late")
    assert list(walk(root)) == [] and "s3" not in tf.io.gfile.get_registered_schemes()
    with gfile.install():  # now with TensorFlow imported first
        assert pickle.loads(pickle.dumps(GFile(f"{root}/late"))).read() == "BEFORE AFTER"
        assert list(walk(root)) == list(tf.compat.v1.gfile.Walk(root)) == [(root, [], ["late"])]
    assert tf.io.gfile.walk.__code__.co_filename == file_io.__file__


def main(steps, root):
    assert root.startswith("s3://")
    model = keras.Sequential([keras.Input([200]), keras.layers.Dense(250)])
    check_what_tensorflow_keeps(f"{root}/ram")
    gc.freeze()
    for _ in range(int(steps)):
        use_tensorflow(f"{root}/tensorflow")
        use_keras(f"{root}/keras", model)
        use_tensorboard(f"{root}/tensorboard")
        use_etils(f"{root}/etils")
        gc.collect()
        mleak.step()
    check_undoing(f"{root}/undoing")
    print(steps, "steps")


main(*sys.argv[1:])
