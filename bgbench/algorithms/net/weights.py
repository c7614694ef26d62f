"""A set of weights, the file that holds it, and running it in onnxruntime."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bgbench.algorithms.net.planes import PLANES, ZERO
from bgbench.errors import BgbenchError
from bgbench.kernels.jit import kernel
from bgbench.kernels.threads import allowed_threads
from bgbench.storage.archive import read_archive, write_archive

DEFAULT_FILE = Path(__file__).with_name("weights.npz")
STRIDE = 16  # the sides of the network's input are multiples of this
LOGIT_STEP = 0.125  # of the network's output, which is a byte with ZERO for zero
_KIND, _VERSION = "weights", 1


@dataclass(frozen=True)
class Weights:
    graph: bytes  # ONNX, in whole numbers only, so that threads and processors cannot change a result
    parameters: dict[str, np.ndarray]  # the same network in floats, for further training
    learned_from: tuple[str, ...] = ()  # digests of the footage whose truth it was adapted to

    def arrays(self) -> dict[str, np.ndarray]:
        return {"graph": np.frombuffer(self.graph, np.uint8), **self.parameters}

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "Weights":
        return cls(arrays["graph"].tobytes(), {name: array for name, array in arrays.items() if name != "graph"})

    def save(self, path: Path) -> None:
        write_archive(path, _KIND, _VERSION, {"learned_from": self.learned_from}, self.arrays())

    @classmethod
    def load(cls, path: Path) -> "Weights":
        header, arrays = read_archive(path, _KIND, _VERSION)
        if "graph" not in arrays:
            raise BgbenchError(f"{path} holds no network. Make it again with bgbench adapt.")
        return replace(cls.of(arrays), learned_from=tuple(header.get("learned_from", ())))


@kernel
def _unfold(cells: np.ndarray, evidence: np.ndarray) -> None:
    """The network gives the logits of foreground for each 2×2 pixels together."""
    for y in range(len(evidence)):
        source, row, first = cells[y // 2].ravel(), evidence[y], 2 * (y % 2)
        for x in range(len(row) // 2):
            for column in range(2):
                row[2 * x + column] = (np.float32(ZERO) - source[4 * x + first + column]) * np.float32(LOGIT_STEP)


class Judge:
    """The network, ready to run.

    Args:
        weights: Its own.
    """

    def __init__(self, weights: Weights) -> None:
        self._graph = weights.graph
        self._sessions: dict[int, Any] = {}  # by number of threads

    def __call__(self, planes: np.ndarray, evidence: np.ndarray) -> None:
        """Fill `evidence` from `planes`, which may have more rows."""
        threads = allowed_threads(planes.size // PLANES)
        if threads not in self._sessions:
            self._sessions[threads] = self._session(threads)
        cells = self._sessions[threads].run(None, {"planes": planes[None]})[0][0]
        if cells.shape != (len(planes) // 2, planes.shape[1] // 2, 4) or cells.dtype != np.uint8:
            raise BgbenchError("These weights are for another network. Make them again with bgbench adapt.")
        _unfold(cells, evidence)

    def _session(self, threads: int) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # our kernels need the cores next
        try:
            return onnxruntime.InferenceSession(self._graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # its errors have no narrower base
            raise BgbenchError(f"The weights of dpgmm_net are damaged: {error}") from error

    def __getstate__(self) -> dict[str, Any]:
        return {"_graph": self._graph, "_sessions": {}}
