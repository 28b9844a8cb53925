"""The features that a learner asks for: those of a linear player, or a list of names."""

import os
from collections.abc import Iterable
from pathlib import Path

from tetrisai.errors import InputError, match_name, spelling_of, under
from tetrisai.evaluators.linear import FEATURES, Linear
from tetrisai.inputs import describe
from tetrisai.player_files import load_strategy

Features = str | os.PathLike[str] | Iterable[str]


def load_features(given: object, folder: Path = Path()) -> Linear:
    """The evaluator whose terms are those features, in their order."""
    with under("features"):
        if isinstance(given, str) and ("," in given or spelling_of(given) in FEATURES):
            given = given.split(",")
        if isinstance(given, str | os.PathLike):
            player = load_strategy(given, folder).evaluator
            if not isinstance(player, Linear):
                raise InputError(f"'{player.name}' has no linear features, as 'dt10' and 'bcts' do")
            return Linear.of_features(player.weights, player.before_clearing)
        if not isinstance(given, Iterable) or isinstance(given, set | frozenset):
            reason = f"features are a linear preset or a list of names, not {describe(given)}"
            raise InputError(reason)
        names = [match_name(name, FEATURES, "feature") for name in given]
        if repeated := [name for name in FEATURES if names.count(name) > 1]:
            raise InputError(f"the feature '{repeated[0]}' is repeated")
        return Linear.of_features(names)
