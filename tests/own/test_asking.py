import random
import subprocess
import sys

import pytest

import experiments
from experiments import report
from tests.runner.helpers import write_brief_report
from tetrisai.errors import InputError

SPACE = {"x": (0.0, 5.0), "style": ["flat", "tall"]}
KEYWORDS = {"better": "lower", "budget": 120, "seed": 3}


@pytest.fixture(autouse=True)
def _brief(here, monkeypatch):
    monkeypatch.setattr(report, "write_report", write_brief_report)


def simulate(weights, seed, instance=1):
    if weights["x"] > 4.2:
        raise ValueError
    miss = (weights["x"] - 4) ** 2 + (weights["style"] == "flat")
    return instance * (miss + random.Random(seed).gauss(0, 1))


def result(trial):
    if trial.weights["x"] <= 4.2:
        return simulate(trial.weights, trial.seed, trial.instance or 1)
    return None


def opened(**keywords):
    return experiments.Study(SPACE, out="lab", **KEYWORDS | keywords)


@pytest.mark.parametrize("keywords", [{}, {"instances": [1, 2, 900], "start": [{}, {"x": 3.0}]}])
def test_any_order_and_any_reopening_give_what_tune_gives(keywords):
    draw, told, out = random.Random(0), set(), []
    for _ in range(20):
        with opened(**keywords) as study:
            for _ in range(150):
                out += study.ask(draw.randint(1, 5))
                draw.shuffle(out)
                if out and not study.finished:
                    study.tell((trial := out.pop()).id, result(trial))
                    told.add(trial.id)
            assert not told & {trial.id for trial in study.ask(1000)}
        if study.finished:
            break
    run = experiments.load("lab")
    tuned = experiments.tune(simulate, SPACE, backend="inline", **KEYWORDS | keywords)
    assert run.verdict.significant and run.verdict == tuned.verdict
    assert run.best_weights == tuned.best_weights
    assert run.candidates["status"].tolist() == tuned.candidates["status"].tolist()
    with opened(**keywords) as study:
        assert study.finished and not study.ask(8)
    with opened(**keywords, budget=200) as study:
        assert not told & {trial.id for trial in study.ask(1000)} and study.pending


def test_a_kill_loses_no_result_and_untold_trials_come_again(here):
    program = f"""import experiments, os
study = experiments.Study({SPACE}, out='lab', **{KEYWORDS})
first, second = study.ask(2)
study.tell(first, 1.5)
print(first.id, second.id, flush=True)
os._exit(9)"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    first, second = done.stdout.split()
    with opened() as study:
        names = [trial.id for trial in study.ask(100)]
        assert second in names and first not in names and not study.ask()
        study.tell(first, 1.5)
        for trial, score, message in [
            (first, 2.5, "told already"),
            (first, None, "told already"),
            ("t123", 1, "handed out no trial"),
            (second, "fast", "was told 'fast'"),
        ]:
            with pytest.raises(InputError, match=message):
                study.tell(trial, score)
        assert second in [trial.id for trial in study.pending]
        with pytest.raises(InputError, match="is in use by process"):
            opened()
    assert experiments.load("lab").state == "paused"
    with pytest.raises(InputError, match="closed"):
        study.ask()
    with pytest.raises(InputError, match="a different experiment"):
        opened(better="higher")


def test_a_lost_trial_comes_again_after_the_timeout():
    with opened(timeout=1e-9) as study:
        assert study.ask(3) == study.ask(3)


def test_a_failure_is_tried_again_and_the_baseline_is_never_given_up():
    with opened(retries=1) as study:
        (first,) = study.ask()
        study.tell(first, float("nan"))
        (again,) = study.ask()
        assert (again.weights, again.seed) == (first.weights, first.seed) and again.id != first.id
        with pytest.raises(InputError, match="the baseline failed"):
            study.tell(again, None)
        assert study.ask()[0].seed == first.seed
