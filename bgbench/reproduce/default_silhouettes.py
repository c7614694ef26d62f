"""Makes the silhouettes that `algorithm=mbgs` ships with: `python -m bgbench.reproduce.default_silhouettes`."""

from bgbench.algorithms.mbgs.learning import Learner
from bgbench.algorithms.mbgs.silhouettes import DEFAULT_FILE, Silhouettes
from bgbench.algorithms.registry import resolve_method
from bgbench.datasets.synthetic.walks import lessons
from bgbench.runs.learn import learn_silhouettes
from bgbench.settings import catalog


def from_rendered_walkers() -> Silhouettes:
    learner = Learner(**catalog.command_config("learn")["learner"])
    return learn_silhouettes((lesson.pictures() for lesson in lessons()), resolve_method("dpgmm"), learner)


if __name__ == "__main__":
    from_rendered_walkers().save(DEFAULT_FILE)
