import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments import judge
from tetrisai.errors import InputError


def test_pairs_show_a_gain_that_their_shared_luck_hides():
    draw = np.random.default_rng(1)
    baseline = draw.normal(100, 30, 200)
    rival = baseline - draw.normal(1, 1, 200)
    verdict, usual = judge(baseline, rival, better="lower"), stats.ttest_rel(baseline, rival)
    assert verdict.significant and verdict.gain == pytest.approx(np.mean(baseline - rival))
    ends = usual.confidence_interval()
    assert (verdict.gain_low, verdict.gain_high) == pytest.approx(ends, abs=0.05)
    assert not judge(baseline, rival, better="lower", paired=False).significant
    assert str(judge(baseline, rival)).startswith("The rival is worse")
    shuffled = pd.Series(rival).sample(frac=1, random_state=1)
    assert judge(pd.Series(baseline), shuffled, better="lower") == verdict


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(
    "scores",
    [
        lambda draw: draw.integers(0, 2, (2, 3)) * 7.0 + draw.normal(0, 1e-3, (2, 3)),
        lambda draw: [draw.lognormal(0, 1, 32), draw.normal(np.exp(0.5), 0.3, 32)],
    ],
)
def test_equals_are_seldom_told_apart(scores, paired):
    draw = np.random.default_rng(2)
    assert sum(judge(*scores(draw), paired=paired).significant for _ in range(120)) <= 6


def test_labels_that_differ_are_not_paired_by_place():
    with pytest.raises(InputError, match="only one side has '0', '20'"):
        judge({n: n for n in range(20)}, {n: n for n in range(1, 21)})


def test_a_few_pairs_prove_no_more_than_the_sign_test():
    assert [judge(range(n), range(1, n + 1)).significant for n in (5, 6)] == [False, True]


@pytest.mark.parametrize(
    ("rival", "message"),
    [
        ([1, 2], "give paired=False"),
        ([1, None, 3], "score 2 of the rival is an empty value"),
        ([1, 2, float("inf")], "score 3 of the rival"),
        ([1], "at least two"),
        (3.5, "as one column"),
    ],
)
def test_faults_are_named(rival, message):
    with pytest.raises(InputError, match=message):
        judge([1, 2, 3], rival)
