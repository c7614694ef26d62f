"""The network in PyTorch: a U-Net from half the frame's size down to a sixteenth."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from bgbench.algorithms.net.planes import PLANES, ZERO

INPUT_STEP = 1 / 32


class Layer(NamedTuple):
    """A convolution and a ReLU. With a `skip`, the result is enlarged and added to that layer's before the ReLU."""

    channels: int
    size: int = 3
    stride: int = 1
    skip: str | None = None

    @property
    def outputs(self) -> int:
        """To enlarge, it gives two columns at once, and each row is used twice. That needs no copy at run time."""
        return 2 * self.channels if self.skip else self.channels


LAYERS = {
    "stem": Layer(16, size=2, stride=2),
    "to4": Layer(32, stride=2),
    "at4": Layer(32),
    "to8": Layer(48, stride=2),
    "at8": Layer(48),
    "to16": Layer(64, stride=2),
    "at16": Layer(64),
    "again16": Layer(64),
    "up8": Layer(48, skip="at8"),
    "up4": Layer(32, skip="at4"),
    "up2": Layer(16, skip="stem"),
    "logits": Layer(4),  # of 2×2 pixels, with no ReLU
}


class Network(nn.Module):
    """Each kernel is a matrix of (outputs, rows × columns × inputs), as the Muon optimiser wants it."""

    def __init__(self) -> None:
        super().__init__()
        self.kernels, self.biases = nn.ParameterDict(), nn.ParameterDict()
        inputs = PLANES
        for name, layer in LAYERS.items():
            fan_in = inputs * layer.size**2
            spread = (0.1 if name == "logits" else 0.5 if layer.skip else 1) * (2 / fan_in) ** 0.5
            self.kernels[name] = nn.Parameter(spread * torch.randn(layer.outputs, fan_in))
            self.biases[name] = nn.Parameter(torch.zeros(layer.outputs))
            inputs = layer.channels

    def kernel(self, name: str) -> torch.Tensor:
        layer = LAYERS[name]
        return self.kernels[name].view(layer.outputs, layer.size, layer.size, -1).permute(0, 3, 1, 2)

    def activations(self, planes: torch.Tensor, dtype: torch.dtype = torch.float32) -> dict[str, torch.Tensor]:
        """Of every layer, with channels last. `NAME.raw` is a convolution's result before its skip is added."""
        found: dict[str, torch.Tensor] = {}
        x = planes.to(dtype).sub_(ZERO).mul_(INPUT_STEP)
        for name, layer in LAYERS.items():
            kernel, bias = self.kernel(name).to(dtype), self.biases[name].to(dtype)
            x = torch.conv2d(x.permute(0, 3, 1, 2), kernel, bias, layer.stride, (layer.size - 1) // 2)
            x = x.permute(0, 2, 3, 1)
            if layer.skip:
                found[f"{name}.raw"], skip = x, found[layer.skip]
                count, rows, columns, channels = skip.shape
                pairs_of_rows = skip.reshape(count, rows // 2, 2, columns * channels)
                x = (pairs_of_rows + x.reshape(count, rows // 2, 1, -1)).reshape(skip.shape)
            found[name] = x = x if name == "logits" else x.relu()
        return found

    def forward(self, planes: torch.Tensor, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        """From (N, H, W, PLANES) bytes to (N, H, W) logits of foreground."""
        cells = self.activations(planes, dtype)["logits"].float()
        return cells.unflatten(3, (2, 2)).permute(0, 1, 3, 2, 4).reshape(planes.shape[:3])

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value.numpy().astype(np.float16) for name, value in self.state_dict().items()}

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "Network":
        with torch.random.fork_rng():
            network = cls()
        network.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})
        return network
