"""Gradient descent on examples."""

from collections.abc import Sequence

import llvmlite.binding as llvm
import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from bgbench import labels
from bgbench.algorithms.net.rendering.chance import SIZE
from bgbench.algorithms.net.training.examples import Example
from bgbench.algorithms.net.training.export import export
from bgbench.algorithms.net.training.network import Network
from bgbench.algorithms.net.weights import Weights

_BATCH = 12
_CALIBRATION_BATCHES = 8
_WARM_UP = 100  # steps


def _loss(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, and one minus each picture's F, without which small objects would not count."""
    wanted, scored = (truth == labels.FOREGROUND).float(), (truth != labels.UNKNOWN).float()
    found = logits.sigmoid() * scored
    f_measure = (2 * (found * wanted).sum((1, 2)) + 20) / ((found + wanted).sum((1, 2)) + 20)
    return 2 * binary_cross_entropy_with_logits(logits, wanted, scored) + 1 - f_measure.mean()


class Learner:
    """Trains a network in place.

    Args:
        network: To train.
        steps: That it will be given in all. The rate falls to zero over them.
        rate: At its highest.
        seed: For the choice of examples.
    """

    def __init__(self, network: Network, steps: int, rate: float, seed: int) -> None:
        self._network, self._rng = network, np.random.default_rng(seed)
        self._dtype = torch.bfloat16 if llvm.get_host_cpu_features().get("avx512bf16") else torch.float32
        self._optimisers = [
            torch.optim.Muon(network.kernels.values(), rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(network.biases.values(), rate),
        ]
        self._schedules = [
            torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / _WARM_UP, 1 - step / steps))
            for each in self._optimisers
        ]

    def _crop(self, example: Example) -> Example:
        """Perhaps mirrored. From a large frame, more often than not around some foreground."""
        room = np.subtract(example.truth.shape, SIZE)
        corner = self._rng.integers(room + 1)
        if room.any() and self._rng.random() < 0.6 and len(places := np.argwhere(example.truth == labels.FOREGROUND)):
            corner = (self._rng.choice(places) - self._rng.integers(SIZE, size=2)).clip(0, room)
        top, left = corner
        planes, truth = (array[top : top + SIZE, left : left + SIZE] for array in example)
        if self._rng.random() < 0.5:  # as words, since numpy is slow to reverse short runs of bytes
            return Example(planes.view(np.int32)[:, ::-1].copy().view(np.uint8), truth[:, ::-1])
        return Example(planes, truth)

    def _batch(self, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        planes, truth = zip(
            *(self._crop(examples[i]) for i in self._rng.integers(len(examples), size=_BATCH)), strict=True
        )
        return torch.from_numpy(np.stack(planes)), torch.from_numpy(np.stack(truth))

    def learn(self, examples: Sequence[Example], steps: int) -> float:
        """Take `steps` on `examples`, none of which is smaller than a rendered frame. Returns the mean loss."""
        total = 0.0
        for _ in range(steps):
            planes, truth = self._batch(examples)
            loss = _loss(self._network(planes, self._dtype), truth)
            self._network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
            for stepper in (*self._optimisers, *self._schedules):
                stepper.step()
            total += loss.item()
        return total / steps

    def weights(self, examples: Sequence[Example]) -> Weights:
        """The network as it is now, with its bytes fitted to `examples`."""
        return export(self._network, torch.cat([self._batch(examples)[0] for _ in range(_CALIBRATION_BATCHES)]))
