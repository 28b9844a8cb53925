"""An outside bot as the candidates: its command, and the JSON that it reads its weights from."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from experiments.core.problem import Candidate
from experiments.core.sections import as_value
from experiments.problems.guideline.client import Client
from experiments.problems.guideline.layout import Layout
from experiments.problems.guideline.settings import BeamPlayerSettings, GuidelineSettings
from experiments.problems.own.command import SEED, WEIGHTS_FILE, Command
from tetrisai.errors import InputError, KeyPath, under
from tetrisai.guideline import cold_clear
from tetrisai.guideline.rules import PREVIEWS
from tetrisai.guideline.session import Bot
from tetrisai.guideline.strategy import USUAL_PRESET, load_strategy
from tetrisai.inputs import read_text, read_yaml
from tetrisai.inputs.tree import Unquoted, with_scalars
from tetrisai.runs import find_player
from tetrisai.usercode.files import Content, Files

_USUAL_NODES = 4000  # about what a beam of 16 visits
_USUAL_TIMEOUT = 120.0  # in which `tetrisai tbp` can compile


class OutsideBots:
    def __init__(self, settings: GuidelineSettings, folder: Path) -> None:
        self._folder = folder
        self._nodes = _USUAL_NODES if settings.nodes is None else settings.nodes
        self.timeout: float = settings.timeout or _USUAL_TIMEOUT
        self.layout = _first_layout(settings, folder)
        with under("files"):
            self._files = Files.read(folder, settings.files or ())
        with under("bot"):
            self._command = Command.parse(settings.bot or "", folder, self.layout.weights)
            self._files, self._digests = self._command.read(folder, self._files)
            self._places = self._command.places()
        self.name = self._command.template[0]
        start = Candidate({"weights": self.layout.weights, "previews": PREVIEWS})
        changes = settings if settings.evaluator else settings.model_copy(update={"weights": {}})
        self.baseline = self._changed(start, changes)
        if settings.evaluator and not self._places - {SEED}:
            raise InputError(f"the bot's command has no {{{WEIGHTS_FILE}}}", ("evaluator",))

    def changed(self, candidate: Candidate, changes: BeamPlayerSettings) -> Candidate:
        weights = candidate.weights
        if changes.evaluator:
            with under("evaluator"):
                layout = _load_layout(changes.evaluator, self._folder)
                if layout.shape != self.layout.shape:
                    raise InputError("this JSON differs from the baseline's in more than numbers")
                self.check_heard([n for n in weights if layout.weights[n] != weights[n]])
            candidate = Candidate({**candidate.settings, "weights": layout.weights})
        return self._changed(candidate, changes)

    @contextmanager
    def playing(self, candidate: Candidate, seed: int) -> Iterator[Bot]:
        weights, previews = candidate.weights, candidate.settings["previews"]
        values = {**weights, SEED: seed % 2**31}
        written = {WEIGHTS_FILE: self.layout.text(weights)}
        with self._command.running(values, written, self._files) as program:
            yield (client := Client(program, previews, self._nodes, self.timeout))
            client.quit()

    def described(self) -> dict[str, Any]:
        """What else decides how the candidates play, and is the same for all."""
        bot = {"bot": list(self._command.template), **self._digests}
        return bot | {"nodes": self._nodes, "json": self.layout.shape}

    def check_heard(self, names: list[str]) -> None:
        """Refuse weights that would not reach the bot."""
        for name in names:
            if not {name, WEIGHTS_FILE} & self._places:
                raise InputError(f"the bot's command has neither {{{name}}} nor {{{WEIGHTS_FILE}}}")

    def _changed(self, candidate: Candidate, changes: BeamPlayerSettings) -> Candidate:
        for key in {"beam", "hold"} & changes.model_fields_set:
            raise InputError(f"the protocol cannot tell a bot its {key}; its command may", (key,))
        weights = self.layout.named(changes.weights)
        with under("weights"):
            self.check_heard(list(weights))
        previews = candidate.settings["previews"] if changes.previews is None else changes.previews
        return Candidate({"weights": {**candidate.weights, **weights}, "previews": previews})


def _first_layout(settings: GuidelineSettings, folder: Path) -> Layout:
    """Without an evaluator, the weights are not changes but all that the bot reads."""
    if settings.weights and not settings.evaluator:
        with under("weights"):
            return Layout(with_scalars(settings.weights, _typed))
    with under("evaluator"):
        return _load_layout(settings.evaluator or USUAL_PRESET, folder)


def _typed(place: KeyPath, value: object) -> object:
    return as_value(Unquoted(value) if isinstance(value, str) else value)


def _load_layout(reference: str, folder: Path) -> Layout:
    """Of a JSON file, or of a bot that a run saved. Our own players take Cold Clear 2's."""
    if saved := find_player(reference, folder):
        if saved.path.suffix.lower() == ".json":
            return _read_layout(saved.path)
        if isinstance(data := read_yaml(saved.path).data, Mapping) and "bot" in data:
            layout = _read_layout(saved.path.with_suffix(".json"))
            layout.weights |= layout.named(data.get("weights") or {}) | layout.named(saved.weights)
            return layout
    return Layout(cold_clear.config_of(load_strategy(reference, folder).weights))


def _read_layout(path: Path) -> Layout:
    text = read_text(path)
    try:
        return Layout(json.loads(text), Content.read(path).mode)
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"cannot read the JSON in {path}: {error}") from None
