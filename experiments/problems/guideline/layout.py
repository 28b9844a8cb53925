"""A bot's JSON, whose numbers are the weights, whatever its shape."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from experiments.problems.own.command import whole
from tetrisai.errors import InputError, KeyPath, match_name, spelling_of
from tetrisai.inputs import as_number, as_weights
from tetrisai.inputs.tree import scalars, with_scalars


class Layout:
    """A number is named by its key and its indices, as `holes` and `tslot_2` are.

    Where two would share that name, each takes all of its keys, as `attack_holes` does.
    """

    def __init__(self, data: object, mode: int = 0o666) -> None:
        self.mode = mode  # of its file, which may hold more than weights
        numbers = {place: v for place, v in scalars(data) if type(v) in (int, float)}
        shared = Counter(spelling_of(_short_name(place)) for place in numbers)
        self._data = data
        self._names = {
            place: (_short_name if shared[spelling_of(_short_name(place))] == 1 else _name)(place)
            for place in numbers
        }
        for name, count in Counter(map(spelling_of, self._names.values())).items():
            if count > 1:
                raise InputError(f"{count} of these weights would have the name '{name}'")
        self.weights = {name: as_number(numbers[at], at) for at, name in self._names.items()}

    @property
    def shape(self) -> Any:
        """All that it holds besides the weights."""
        return self._filled(dict.fromkeys(self.weights))

    def named(self, changes: Mapping[str, Any]) -> dict[str, float]:
        """Changes that go by name, or are nested as the JSON is."""
        known = {_name(place): name for place, name in self._names.items()}
        known |= {name: name for name in self.weights}

        def name_of(given: str, key: KeyPath) -> str:
            return known.get(given) or match_name(given, self.weights, "weight", key)

        return as_weights(scalars(changes), name_of)

    def text(self, weights: Mapping[str, float]) -> str:
        return json.dumps(self._filled(weights), indent=2) + "\n"

    def _filled(self, weights: Mapping[str, Any]) -> Any:
        def fill(place: KeyPath, value: object) -> object:
            return whole(weights[self._names[place]]) if place in self._names else value

        return with_scalars(self._data, fill)


def _name(place: KeyPath) -> str:
    keyed = place if place and isinstance(place[0], str) else ("weight", *place)
    return "_".join(map(str, keyed))


def _short_name(place: KeyPath) -> str:
    last_key = max((at for at, part in enumerate(place) if isinstance(part, str)), default=0)
    return _name(place[last_key:])
