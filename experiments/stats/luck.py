"""Takes the luck out of sums, as a control variate: see Lavenberg and Welch (1981).

Bad luck averages zero, so any multiple of it may be subtracted. The multiple is fitted, so where
the reckoning of luck is a poor guess, little is subtracted and little is lost.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from experiments.core.problem import BAD_LUCK, Metric

# With less, the slope and the spread that it leaves are too unsure, and the count stands.
_FEWEST_BLOCKS, _FEWEST_LOSSES = 30, 200


def shows_luck(sums: pd.DataFrame) -> bool:
    return BAD_LUCK in sums and sums[BAD_LUCK].std(skipna=False) > 0


def without_luck(values: pd.Series, luck: pd.Series) -> pd.Series:
    slope: float = luck.cov(values) / luck.var()
    return values - slope * luck


def corrected(blocks: pd.DataFrame, metric: Metric) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """The blocks, with luck taken out of each request's that allow it, and those requests."""
    if BAD_LUCK not in blocks:
        return blocks, np.empty(0, np.intp)
    terms = [metric.numerator, metric.denominator]
    blocks, requests = blocks.reset_index(drop=True).astype(dict.fromkeys(terms, float)), []
    for request, own in blocks.groupby("request"):
        enough = len(own) >= _FEWEST_BLOCKS and own[metric.denominator].sum() >= _FEWEST_LOSSES
        if enough and shows_luck(own):
            requests.append(request)
            for term in terms:
                blocks.loc[own.index, term] = without_luck(own[term], own[BAD_LUCK])
    return blocks, np.array(requests, np.intp)
