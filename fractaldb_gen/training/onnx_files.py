"""A top-down detector as an ONNX file. It keeps its weights' names, so it is a checkpoint too."""

import logging
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.detection.grid import MULTIPLE, SLICES
from fractaldb_gen.detection.overview import SIDE
from fractaldb_gen.models import INPUTS, OUTPUTS, metadata_of
from fractaldb_gen.training.tasks.grid.network import GridNet

if TYPE_CHECKING:
    import onnx
    from onnxscript import ir

_PREFIX = "network."
_OPSET = 18


class _Answering(nn.Module):
    def __init__(self, network: GridNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Tensor, overviews: Tensor) -> tuple[Tensor, ...]:
        return *self.network.answers(picture), self.network.judge_net(overviews).softmax(-1)


def graph_of(network: GridNet) -> "onnx.ModelProto":
    """From a picture of any size, and any number of overviews, to the `OUTPUTS`."""
    example = torch.zeros((4 * MULTIPLE, 5 * MULTIPLE, SLICES), dtype=torch.uint8)
    sides = {axis: MULTIPLE * torch.export.Dim(name) for axis, name in enumerate("xy")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it tells of every missing extension
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            _Answering(network).eval(),
            (example, torch.zeros((2, SIDE, SIDE, SIDE))),
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_shapes=(sides, {0: torch.export.Dim("count")}),
            opset_version=_OPSET,
            dynamo=True,
            optimize=False,  # which would fold batch norm into the weights
            verbose=False,
        )
    assert program
    _drop_idle_biases(program.model)
    model: onnx.ModelProto = program.model_proto
    for part in model.graph, *model.graph.node, *model.graph.input, *model.graph.initializer:
        part.ClearField("metadata_props")  # stack traces, with this machine's paths
    model.graph.ClearField("value_info")
    return model


def _drop_idle_biases(model: "ir.Model") -> None:
    """The exporter computes zeros for a convolution that has none, so no runtime can fuse it."""
    from onnxscript.optimizer import remove_unused_nodes

    for node in model.graph:
        bias = node.inputs[2] if node.op_type == "Conv" and len(node.inputs) > 2 else None
        if bias and bias.producer():
            node.replace_input_with(2, None)
    remove_unused_nodes(model)


def halve(model: "onnx.ModelProto") -> None:
    """Store the convolutions' weights as float16. It still computes in float32."""
    from onnx import TensorProto, helper, numpy_helper

    for weight in model.graph.initializer:
        if len(weight.dims) >= 4:
            name = weight.name
            halved = numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(halved, f"{name}.half"))
            cast = helper.make_node("Cast", [weight.name], [name], to=TensorProto.FLOAT)
            model.graph.node.insert(0, cast)


def read(path: Path) -> dict[str, Any]:
    """The entries of the checkpoint that the file was made from, without its optimiser."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        raise UsageError(f"{path} is damaged, or is no ONNX file.") from None
    metadata = metadata_of(path, {entry.key: entry.value for entry in model.metadata_props})
    weights = {
        weight.name.removeprefix(_PREFIX).removesuffix(".half"): torch.tensor(
            onnx.numpy_helper.to_array(weight)
        )
        for weight in model.graph.initializer
        if weight.name.startswith(_PREFIX)
    }
    for name in [name for name in weights if name.endswith(".running_mean")]:
        weights[name.replace("running_mean", "num_batches_tracked")] = torch.tensor(0)  # unused
    entries: dict[str, Any] = metadata["checkpoint"]
    return entries | {"model_state_dict": weights}
