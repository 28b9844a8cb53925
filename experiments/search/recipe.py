"""What `method: auto` does with a budget. `docs/search.md` has the race that it was chosen by."""

import sys
from dataclasses import dataclass

import numpy as np

from experiments.core.problem import Noise
from experiments.search.settings import Auto, CmaEs, Mirrored, ModelledCmaEs, Optimisation
from experiments.search.space import Space

_POPULATION, _FEWEST_SAMPLES = 48, 8
_SAMPLES_FOR_THE_MEAN = 16  # for each so many, the mean plays as much as one, for the history
_CMA_GENERATIONS = 30
_CMA_GROWTH = 4.0  # of the effort, from the first generation to the last, as the differences shrink
_MIRRORED_GENERATIONS = 100
_MOST_FOR_CMA = 16  # parameters, where the score is as noisy as that of rare losses
_MOST_FOR_A_MODEL = 1500  # calls


@dataclass(frozen=True)
class Recipe:
    """An optimiser, and how long its samples play. Generations are numbered from 1."""

    settings: Optimisation
    efforts: list[int]  # the work of a sample, in each generation
    mean_plays: int  # times as much as a sample, only for the history
    longest: int = sys.maxsize  # that a mean plays

    def of_sample(self, generation: int) -> int:
        return self.efforts[generation - 1]

    def of_mean(self, generation: int) -> int:
        return min(self.mean_plays * self.of_sample(generation), self.longest)

    def of_generation(self, generation: int) -> int:
        return self.settings.population * self.of_sample(generation) + self.of_mean(generation)


def recipe_for(search: Auto, space: Space, budget: int, least: int, noise: Noise) -> Recipe:
    """Share out a budget among samples whose work is a multiple of `least`.

    Where losses are too rare to count and the parameters are many, noise makes CMA-ES shrink its
    steps and stall, and mirrored steps of a fixed size do far better. Where a function has few
    calls, a model gets more out of each; with many it forgets too much, and does worse than none.
    """
    mirrored = noise is Noise.FLOW and space.is_smooth and space.dimensions > _MOST_FOR_CMA
    generations = _MIRRORED_GENERATIONS if mirrored else max(_CMA_GENERATIONS, 2 * space.dimensions)
    samples = budget // least
    pairs = min(max(samples // (2 * _CMA_GENERATIONS), _FEWEST_SAMPLES // 2), _POPULATION // 2)
    mean_plays = max(2 * pairs // _SAMPLES_FOR_THE_MEAN, 1)
    shares = max(samples // (2 * pairs + mean_plays), 1)  # of `least`, for a sample in all
    generations = min(generations, shares)

    growth = np.geomspace(1, 1 if mirrored else _CMA_GROWTH, generations)
    # One share each, and the rest so that the whole grows as wanted, as far as it reaches.
    spare = np.maximum(growth * shares / growth.sum() - 1, 1e-9)
    ends = np.round(np.cumsum(spare) / spare.sum() * (shares - generations))
    efforts = [least * (1 + int(more)) for more in np.diff(ends, prepend=0)]

    keys = {"parameters": search.parameters, "population": 2 * pairs, "generations": generations}
    if mirrored:
        return Recipe(Mirrored.parse(keys | {"method": "mirrored"}), efforts, mean_plays)
    modelled = noise is Noise.SAMPLE and budget <= _MOST_FOR_A_MODEL
    kind, averaging = (ModelledCmaEs, 0.2) if modelled else (CmaEs, 0.3)
    keys |= {"method": "cma_es", "step": 1.5, "averaging": averaging}
    return Recipe(kind.parse(keys), efforts, mean_plays)
