"""The noise models as plain functions, for tests that make up their blocks."""

from dataclasses import replace

from experiments.core.problem import Noise
from experiments.stats.models import noise_of


def summarise(blocks, noises, metric):
    estimators = {noise: noise for noise in (Noise.EVENTS, Noise.FLOW, Noise.MEAN)}
    return noise_of(replace(metric, estimators=estimators)).summarise(blocks, list(noises))


def intervals(estimates, metric):
    return noise_of(metric).intervals(estimates)


def differences(estimates, reference, metric, *tail):
    return noise_of(metric).differences(estimates, reference, *tail)


def gains(estimates, reference, metric, *tail):
    return noise_of(metric).gains(estimates, reference, *tail)
