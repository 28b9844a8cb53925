"""Confirms the leader of a match by an SPRT, which stops at the first block past a limit."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from experiments.core.findings import BASELINE, Sprt
from experiments.core.sections import SprtSettings
from experiments.stats.pentanomial import TALLIES, log_likelihood_ratios, state_of
from experiments.study.measurer import Measurer
from experiments.study.requests import Blocks, Steps

_STRIDE = 8  # blocks are asked for by so many, or by that part of those before
_AHEAD = 1024  # blocks that idle workers may play, or as many again as before


def run_sprt(
    measurer: Measurer, wanted: dict[str, Blocks], settings: SprtSettings, most: int
) -> Steps[tuple[pd.DataFrame, Sprt] | None]:
    """With the finalists' estimates where the test stopped. None if the leader fails."""
    # A first release's run may have blocks of that stage, without their pentanomial.
    wanted = {name: replace(each, stage=f"{each.stage}-sprt") for name, each in wanted.items()}
    (_, baseline), (leader, planned) = wanted.items()
    whole = replace(planned, count=math.ceil(most / planned.size))
    (lower, upper), played, end = settings.limits, 0, 0
    while not end:
        left = min(max(planned.count - played, played // 2), whole.count - played)  # a guess
        measurer.expect(left * whole.size)
        count = min(played + max(played // _STRIDE, _STRIDE), whole.count)
        ahead = replace(whole, count=min(count + max(count, _AHEAD), whole.count))
        blocks = yield from measurer.blocks([replace(whole, count=count)], [ahead])
        if blocks.empty:
            return None
        tallies = blocks[TALLIES].to_numpy(float).cumsum(axis=0)
        ratios = log_likelihood_ratios(tallies[played:, :5], settings)
        crossings = played + 1 + np.flatnonzero((ratios <= lower) | (ratios >= upper))
        played, end = count, int(min(crossings, default=count * (count == whole.count)))
    table = yield from measurer.measure({BASELINE: baseline, leader: replace(whole, count=end)})
    return table, state_of(tallies[end - 1], settings)
