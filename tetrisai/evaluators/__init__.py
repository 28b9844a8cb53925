"""The kinds of evaluator, and the names of the presets."""

from pathlib import Path

from tetrisai.evaluators.base import Evaluator
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.linear import Linear
from tetrisai.evaluators.tables import Tables
from tetrisai.evaluators.tengstrand import Tengstrand

KINDS: dict[str, type[Evaluator]] = {
    kind.kind: kind for kind in (Tengstrand, Linear, Tables, Custom)
}

PRESET_FOLDER = Path(__file__).parents[1] / "presets"
PRESETS = tuple(sorted(path.stem for path in PRESET_FOLDER.glob("*.yaml")))
