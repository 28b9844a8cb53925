"""The files that a search names: its `allowed`, and the runs that it takes starts from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from experiments.core.sections import Weights, entry
from tetrisai.errors import InputError, KeyPath, spelling_of
from tetrisai.inputs import as_path, read_yaml


class Starts:
    """`copied` has the weights of runs by their paths as written, and keeps their first reading.

    A run that cannot be read is only `lacking`, since the folder to resume may have its weights.
    """

    def __init__(self, folder: Path, copied: Mapping[str, Any]) -> None:
        self._folder, self.copied = folder, dict(copied)
        self.lacking: InputError | None = None

    def written_out(self, search: Any, key: KeyPath = ("search",)) -> Any:
        """A `search` section that means the same from any folder, and on any day."""
        if not isinstance(search, Mapping):
            return search
        written = dict(search)
        for name, given in search.items():
            if (spelling := spelling_of(str(name))) == "then":
                written[name] = self.written_out(given, (*key, name))
            elif spelling == "allowed" and isinstance(given, str):
                written[name] = str(as_path(given, self._folder).absolute())
            elif spelling == "start" and given is not None:
                points = given if isinstance(given, list | tuple) else [given]
                found = (self._point(each, (*key, name, n)) for n, each in enumerate(points))
                written[name] = [point for point in found if point is not None]
        return written

    def _point(self, given: object, key: KeyPath) -> object:
        if not isinstance(given, str | Path):
            return given
        try:
            if str(given) not in self.copied:
                self.copied[str(given)] = best_weights(as_path(given, self._folder))
        except InputError as error:
            self.lacking = InputError(str(error), key)
        return self.copied.get(str(given))


def best_weights(path: Path) -> dict[str, Any]:
    """Of a run's folder, or of a player's file."""
    if not (file := path / "best.yaml" if path.is_dir() else path).is_file():
        raise InputError(f"expected weights, or the folder of a finished run, which {path} is not")
    return Weights.parse({"weights": entry(read_yaml(file).data, "weights")}).weights
