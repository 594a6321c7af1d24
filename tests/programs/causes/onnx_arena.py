"""Outputs are kept, in ONNX Runtime's arena. The twin has the setting that shows its blocks.

Needs: jobs
Cause: onnx_arena
Cure: enable_cpu_mem_arena = False
Snapshots: 0
Reveals: outputs
Usage: onnx_arena.py [fixed]
"""

import sys

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

onnxruntime.disable_telemetry_events()
source, result = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in "xy")
graph = helper.make_graph([helper.make_node("Tanh", ["x"], ["y"])], "encoder", [source], [result])
model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
if "fixed" in sys.argv:
    options.enable_cpu_mem_arena = False
session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

random, outputs = np.random.default_rng(0), []
for _ in range(600):
    outputs.append(session.run(None, {"x": random.random((256, 256), np.float32)})[0])
