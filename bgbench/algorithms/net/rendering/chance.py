"""Random numbers in the forms that scenes are made of."""

import numpy as np

SIZE = 128  # of a clip's square frames


class Chance(np.random.Generator):
    def happens(self, probability: float) -> bool:
        return bool(self.random() < probability)

    def spread(self, low: float, high: float) -> float:
        """Evenly over the orders of magnitude from `low` to `high`."""
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def sign(self) -> int:
        return 1 if self.happens(0.5) else -1

    def wander(self, frames: int, period: float) -> np.ndarray:
        """A smooth signal of about unit size, that swings in about `period` frames."""
        periods, phases = period * np.exp(self.normal(0, 0.5, (4, 1))), self.uniform(0, 7, (4, 1))
        return np.sin(2 * np.pi * np.arange(frames) / periods + phases).sum(axis=0) / 2**0.5

    def switch(self, frames: int) -> np.ndarray:
        """A signal that goes from 0 to 1, at once or slowly, and perhaps back."""
        times, ramp = np.arange(frames), self.spread(0.5, 60)
        on = self.uniform(0.05, 0.8) * frames
        off = on + self.uniform(0.15, 1.5) * frames
        return ((times - on) / ramp).clip(0, 1) - ((times - off) / ramp).clip(0, 1)
