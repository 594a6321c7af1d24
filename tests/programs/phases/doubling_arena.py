"""Mechanism: a view of each output keeps it in ONNX Runtime's arena, which grows by blocks that double.
Needs: jobs
Expect: leak heap
Step: turn
Usage: doubling_arena.py [fixed]
"""

import sys

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

FIXED = "fixed" in sys.argv

onnxruntime.disable_telemetry_events()
image, mask = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, 256]) for name in "xy")
graph = helper.make_graph([helper.make_node("Sigmoid", ["x"], ["y"])], "segmenter", [image], [mask])
model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
rng, corners = np.random.default_rng(0), []
for _ in range(1000):
    (output,) = session.run(None, {"x": rng.random((128, 256), np.float32)})  # allocates
    corners.append(output[:2, :2].copy() if FIXED else output[:2, :2])  # culprit
