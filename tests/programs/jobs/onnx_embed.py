"""ONNX Runtime embeds documents in one plain loop, into an array that was made beforehand.
Mechanism: with `leak`, a preview of each output is kept, and with it the output's block of the arena.
Needs: jobs
Expect: leak heap
Step: turn
Usage: onnx_embed.py [LENGTH [leak]]
"""

import sys

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv
DOCUMENTS = 800 * LENGTH

onnxruntime.disable_telemetry_events()
rng = np.random.default_rng(0)
tokens, states = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in "xy")
shapes = {"up": (256, 2048), "down": (2048, 256)}
weights = [numpy_helper.from_array(rng.random(shape, np.float32), name) for name, shape in shapes.items()]
nodes = [
    helper.make_node("MatMul", ["x", "up"], ["wide"]),
    helper.make_node("Tanh", ["wide"], ["active"]),
    helper.make_node("MatMul", ["active", "down"], ["y"]),
]
graph = helper.make_graph(nodes, "encoder", [tokens], [states], weights)
model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

embeddings, previews = np.zeros((DOCUMENTS, 256), np.float32), []
for number in range(DOCUMENTS):
    (output,) = session.run(None, {"x": rng.random((rng.integers(16, 64), 256), np.float32)})  # allocates
    embeddings[number] = output.mean(0)
    if LEAK:
        previews.append(output[0, :8])  # culprit
print(embeddings.std())
