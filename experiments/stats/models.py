"""Which noise model a metric has. Nothing else asks what kind of noise that is."""

from experiments.core.problem import Metric
from experiments.stats.noise import NoiseModel
from experiments.stats.pentanomial import Pairs
from experiments.stats.samples import Samples
from experiments.stats.shares import Exact, Ratios


def noise_of(metric: Metric) -> NoiseModel:
    usual = Pairs if metric.elo else Ratios
    return (Exact if metric.exact else Samples if metric.paired else usual)(metric)
