"""Finding a GPU, and moving arrays to and from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from bgbench.errors import BgbenchError, install_hint

LEAST_CARD = (7, 5)


def require_gpu() -> None:
    if find_spec("numba_cuda") is None:
        raise BgbenchError(f"device=cuda needs the 'cuda' extra: {install_hint('cuda')}. Or use device=cpu.")
    try:
        from numba import config, cuda

        with memory_said():
            context = cuda.current_context()
    except BgbenchError:
        raise
    except Exception as error:
        reason = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise BgbenchError(
            f"device=cuda needs an NVIDIA GPU and its driver, and none was found ({reason}). Use device=cpu."
        ) from error
    if not config.ENABLE_CUDASIM and (found := tuple(context.device.compute_capability)) < LEAST_CARD:
        raise BgbenchError(
            f"This GPU has compute capability {found[0]}.{found[1]}, and CUDA 13 needs {LEAST_CARD[0]}.{LEAST_CARD[1]} "
            "(Turing: a T4, an RTX 20 or later). Use device=cpu."
        )


@contextmanager
def memory_said() -> Iterator[None]:
    """Turns the driver's refusal of memory into a message. Each layer under numba has its own class for that."""
    try:
        yield
    except Exception as error:
        if "OUT_OF_MEMORY" not in str(error).upper().replace(" ", "_"):
            raise
        raise BgbenchError(
            "The GPU has too little free memory. End its other programs, set engine.workers=1, "
            "or use smaller frames or device=cpu."
        ) from error


def grid_for(size: tuple[int, ...], stream: Any) -> tuple[Any, ...]:
    """A launch with a thread for each pixel."""
    height, width = size
    return (-(-width // 32), -(-height // 4)), (32, 4), stream


class Staged:
    """A device array with a pinned twin, so that copies run on the stream at full speed."""

    def __init__(self, shape: tuple[int, ...], dtype: type, stream: Any) -> None:
        from numba import cuda

        self.stream = stream
        self.host, self.device = (cuda.pinned_array(shape, dtype), cuda.device_array(shape, dtype, stream=stream))

    def up(self, array: np.ndarray) -> Any:
        self.stream.synchronize()  # the last copy may still be reading the pinned array
        self.host[...] = array
        self.device.copy_to_device(self.host, stream=self.stream)
        return self.device

    def down(self) -> np.ndarray:
        self.device.copy_to_host(self.host, stream=self.stream)
        self.stream.synchronize()
        return self.host.copy()


class Uploads:
    """Frames take turns in two buffers, on a stream of their own: the next goes up while kernels read this one."""

    def __init__(self, kernels: Any) -> None:
        from numba import cuda

        self.kernels, self.stream = kernels, cuda.stream()
        self.buffers: list[Staged] = []  # the one that kernels were last given, then the spare
        self.coming: np.ndarray | None = None

    @memory_said()
    def start(self, frame: np.ndarray) -> None:
        """The frame must not change before `get`."""
        if not self.buffers:
            self.buffers = [Staged(frame.shape, np.uint8, self.stream) for _ in range(2)]
        self.buffers[1].up(frame)
        self.coming = frame

    def get(self, frame: Any) -> Any:
        if not isinstance(frame, np.ndarray):  # it is there already
            return frame
        if frame is not self.coming:
            self.start(frame)
        self.stream.synchronize()
        self.kernels.synchronize()  # they may still be reading the buffer that now becomes the spare
        self.buffers.reverse()
        self.coming = None
        return self.buffers[0].device


def on_device(frame: Any) -> Any:
    """A frame that is on the GPU already, without a copy. Its producer's stream is waited for."""
    from numba import cuda

    if any(step < 0 for step in frame.__cuda_array_interface__.get("strides") or ()):
        raise BgbenchError(
            "This frame on the GPU is a reversed view, such as frame[..., ::-1], which the kernels cannot read. "
            "Make it contiguous first."
        )
    view = cuda.as_cuda_array(frame)
    if view.dtype != np.uint8 or len(view.shape) != 3 or view.shape[2] != 3:
        raise BgbenchError(
            f"A frame on the GPU must be uint8 of shape (H, W, 3), not {view.dtype} of shape {view.shape}."
        )
    return view
