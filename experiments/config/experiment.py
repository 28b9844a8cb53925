"""From a config to an experiment that is known to make sense."""

import re
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, field_validator

from experiments.config.plan import Plan
from experiments.config.raw import Config, Overrides, RawConfig, anchored, leaves, with_names
from experiments.config.stages import plan_stages
from experiments.config.starts import Starts
from experiments.core.sections import (
    Integer,
    Measure,
    Section,
    Text,
    as_text,
    entry,
    match_keys,
)
from experiments.problems import CODE_KEYS, GAMES, OWN, OWN_KEYS, TETRIS, problem_class
from experiments.search.settings import SEARCHES
from tetrisai.errors import InputError, KeyPath, match_name, spelling_of, under
from tetrisai.inputs import as_path, function_reference
from tetrisai.usercode.files import Content

_FLAGS = ("out", "workers", "backend", "address", "time_limit")


class Root(Section):
    """An experiment for tetrisai: a game, a way to score its players, and the players to try."""

    name: Text | None = None
    """Names the run, and its folder under results/. By default it is the config file's name."""
    seed: Integer = Field(1, ge=0)
    """Every random choice of the run follows from this number."""
    problem: Any = None
    """The game and the baseline player."""
    measure: Any = None
    """How candidates are scored, and how much they play."""
    search: Any = None
    """The candidates to try. Leave it out to measure the baseline alone."""

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,99}", name):
            raise InputError("expected a folder's name: 1 to 100 characters, no / or first dot")
        return name


@dataclass(frozen=True)
class Experiment:
    name: str
    plan: Plan
    config: Mapping[str, Any]  # resolved: plain data with defaults and full paths, for any folder
    # The keys of `measure` and `search` that the config leaves open, with their values today.
    defaults: Mapping[KeyPath, Any]
    raw: RawConfig = field(repr=False, compare=False)
    starts: Starts = field(repr=False, compare=False)

    @property
    def mode(self) -> int:
        """The most rights that a copy of the config may give, since a command may hold a secret."""
        has_command = self.config["problem"].keys() & {"command", "bot"}
        return Content.read(self.raw.path).mode & 0o666 if has_command and self.raw.path else 0o666

    def changed(self, changes: Mapping[KeyPath, Any]) -> "Experiment":
        """This experiment, as if its config had other values under some keys."""
        return _check(self.raw.changed(changes)) if changes else self

    def with_copied(self, copied: Mapping[str, Any]) -> "Experiment":
        """With the weights that a folder has kept of other runs. No start may then be lacking."""
        raw = copy(self.raw)
        raw.copied = copied
        experiment = _check(raw) if copied else self
        with raw.blame():
            if experiment.starts.lacking:
                raise experiment.starts.lacking
        return experiment

    def slowed(self, slowness: int) -> "Experiment":
        """This experiment with defaults for players so slow, unless its config says how slow."""
        is_open = slowness > 1 and "slowness" not in self.config["measure"]
        return self.changed({("measure", "slowness"): slowness} if is_open else {})


def load(config: Config, overrides: Overrides = ()) -> Experiment:
    """Check a config, given as a path, the name of a ready config, or a mapping.

    Overrides are texts such as "measure.pieces=1e6", or a mapping from such keys to values.
    """
    return _check(RawConfig(config, overrides))


def _check(raw: RawConfig) -> Experiment:
    data, objects = with_names(raw.data)
    with raw.blame():
        with under("problem", "game"):
            game = _game(entry(data, "problem"))
            kind = problem_class(game, raw.folder)
        homes = {
            "problem": {"game", *kind.Settings.key_names()},
            "measure": {*kind.MeasureSettings.key_names()},
            "search": {name for method in SEARCHES.values() for name in method.key_names()},
        }
        _refuse_misplaced(data, homes)
        root = Root.parse(data)
        with under("problem"):
            entries = match_keys(root.problem, ["game", *kind.Settings.key_names()])
            entries.pop("game", None)
            settings = kind.Settings.parse(entries)
        measure = kind.MeasureSettings.parse(root.measure, ("measure",))
        if objects and game != TETRIS:
            raise InputError("in this game an evaluator is a name or a file, not a Python object")
        rest: tuple[Any, ...] = (raw.folder, objects) if objects else (raw.folder,)
        search = (starts := Starts(raw.folder, raw.copied)).written_out(root.search)
        plan = plan_stages(root.seed, lambda each: kind(settings, each, *rest), measure, search)
    name = root.name or raw.name
    resolved: dict[str, Any] = {
        "name": name,
        "seed": root.seed,
        "problem": {"game": game, **settings.plain()},
        "measure": measure.plain(),
        **({"search": _plain_search(plan, measure)} if plan.search else {}),
    }
    problem = resolved["problem"]
    if game in GAMES and problem.keys() & CODE_KEYS:  # paths within a command need a folder
        problem["folder"] = str(as_path(problem.get("folder", "."), raw.folder).resolve())
    else:
        resolved = anchored(resolved, raw.folder) | {"name": name}
    return Experiment(name, plan, resolved, _defaults(plan), raw, starts)


def _game(problem: object) -> str:
    is_own = any(entry(problem, key) is not None for key in OWN_KEYS)
    given = as_text(entry(problem, "game") or (OWN if is_own else TETRIS))
    return given if function_reference(given) else match_name(given, GAMES, "game")


def _plain_search(plan: Plan, usual: Measure) -> dict[str, Any]:
    assert plan.search is not None
    data = plan.search.plain()
    if own := {k: v for k, v in plan.measure.plain().items() if v != usual.plain().get(k)}:
        data["measure"] = own
    return data | ({"then": _plain_search(plan.then, usual)} if plan.then else {})


def _defaults(plan: Plan) -> dict[KeyPath, Any]:
    measure, problem = plan.measure, plan.problem
    resolved = {measure.key_of("block_size"): problem.block_size, **problem.block_settings}
    sections = {"measure": measure.left_open(resolved)}
    place = sections
    for depth, stage in enumerate(plan.stages):
        opened = stage.search.left_open() if stage.search else {}
        place = place.setdefault("then" if depth else "search", opened)
    # The metric and the method are what is asked, and not how: another is another experiment.
    return {k: value for k, value in leaves(sections).items() if k[-1] not in ("metric", "method")}


def _refuse_misplaced(data: Mapping[str, Any], homes: Mapping[str, set[str]]) -> None:
    """Say where a key belongs if it is spelt well but stands in the wrong section, or in none."""
    advice = {
        flag: f"this is not a key, but the flag --{flag.replace('_', '-')}" for flag in _FLAGS
    }
    advice |= dict.fromkeys(Root.key_names(), "this key belongs at the top level, not indented")
    for section, names in homes.items():
        advice |= dict.fromkeys(names, f"this key belongs under '{section}:'")
    places: list[tuple[KeyPath, object, set[str]]] = [((), data, {*Root.key_names()})]
    places += [((section,), entry(data, section), names) for section, names in homes.items()]
    for path, entries, names in places:
        for key in entries if isinstance(entries, Mapping) else ():
            if (name := spelling_of(str(key))) in advice and name not in names:
                raise InputError(advice[name], (*path, key))
