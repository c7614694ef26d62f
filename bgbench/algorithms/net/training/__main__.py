"""Makes the shipped weights from a seed: `make train`.

One process renders new clips, with the last round's network in the loop, while the other learns from recent ones.
"""

import argparse
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import torch
from loky import ProcessPoolExecutor

from bgbench.algorithms.net.training.examples import rendered_examples
from bgbench.algorithms.net.training.learner import Learner
from bgbench.algorithms.net.training.network import Network
from bgbench.algorithms.net.weights import DEFAULT_FILE, Weights

ROUNDS = 48
_RATE = 0.003
_KEPT_ROUNDS = 16  # whose examples are learned from


def train(seed: int, rounds: int, clips: int = 160, steps: int = 1000) -> Iterator[tuple[Weights, float]]:
    """Yields the weights and the mean loss after each round.

    Args:
        seed: Decides the clips, the first weights and the order of examples.
        rounds: How many.
        clips: New in each round.
        steps: Of descent in each round.
    """
    torch.manual_seed(seed)
    learner, weights = Learner(Network(), rounds * steps, _RATE, seed), None
    with ProcessPoolExecutor(1) as renderer:
        coming = renderer.submit(rendered_examples, (seed, 0), clips, None)
        recent = deque([rendered_examples((seed, 1), clips, None)], _KEPT_ROUNDS)
        for done in range(rounds):
            recent.append(coming.result())
            if done < rounds - 1:
                coming = renderer.submit(rendered_examples, (seed, done + 2), clips, weights)
            examples = [example for batch in recent for example in batch]
            loss = learner.learn(examples, steps)
            weights = learner.weights(examples)
            yield weights, loss


def main() -> None:
    parser = argparse.ArgumentParser(description="Train dpgmm_net on rendered clips.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--output", type=Path, default=DEFAULT_FILE, help="written after the last round")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="also write each round's weights here")
    options, start = parser.parse_args(), time.monotonic()
    torch.set_num_threads(1)  # the other core renders
    for done, (weights, loss) in enumerate(train(options.seed, options.rounds), 1):
        print(f"Round {done} of {options.rounds}: loss {loss:.3f} after {time.monotonic() - start:.0f} s", flush=True)
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            weights.save(options.keep / f"round{done}.npz")
        if done == options.rounds:
            weights.save(options.output)


if __name__ == "__main__":
    main()
