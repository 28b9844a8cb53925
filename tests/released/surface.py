"""What the code offers its users, as one fact a line.

At a release, keep them: `python tests/released/surface.py > tests/released/VERSION.txt`.
"""

import hashlib
import inspect
import io
import json
import re
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

import experiments
import tetrisai
from experiments.config.ready import ready_configs
from experiments.config.schema import schema
from experiments.report.comparison import Comparison
from experiments.report.plots import Plots
from tetrisai import env, guideline
from tetrisai.evaluators import PRESETS

COMMANDS = (
    *(f"tetrisai.__main__ {name}" for name in ("play", "rank", "watch", "bench", "tbp")),
    *(f"experiments.{name}" for name in ("sweep", "records")),
    *(f"experiments.{name}.__main__" for name in ("report", "duels", "calibrate", "benchmark")),
)
MADE_BY_US = ("Session", "Run", "Comparison", "Plots")  # users never call their constructors


def facts():
    for package in (tetrisai, guideline, env, experiments):
        for name in package.__all__:
            yield from _offered(f"{package.__name__}.{name}", getattr(package, name))
    yield from _offered("Comparison", Comparison)
    yield from _offered("Plots", Plots)
    run = experiments.load(Path(experiments.__file__).parents[1] / "results/example")
    yield from (f"run.{name}" for name in dir(run) if not name.startswith("_"))
    for command in COMMANDS:
        yield from (f"{command.replace('.__main__', '')} {flag}" for flag in _flags(command))
    config = schema()
    yield from _keys("config", config, config["$defs"])
    yield from (f"ready config {name}" for name in ready_configs())
    yield from (f"preset {name} {_weights_digest(name)}" for name in PRESETS)


def _offered(name, thing):
    yield name
    if inspect.isclass(thing):
        for member in dir(thing):
            if not member.startswith("_") and not hasattr(ValueError, member):
                yield from _offered(f"{name}.{member}", getattr(thing, member))
    if callable(thing) and not name.endswith(MADE_BY_US):
        arguments = [a for a in inspect.signature(thing).parameters.values() if a.name != "self"]
        needed = [a.name for a in arguments if a.default is a.empty and a.kind != a.VAR_KEYWORD]
        yield f"{name} needs ({', '.join(needed)})"
        for place, argument in enumerate(arguments):
            default = "" if argument.default is argument.empty else f"={argument.default!r}"
            yield f"{name} takes {argument.name}{default}"
            if argument.kind == argument.POSITIONAL_OR_KEYWORD:
                yield f"{name} takes {argument.name} in place {place}"


def _flags(command):
    module, *words = command.split()
    with redirect_stdout(io.StringIO()) as shown, suppress(SystemExit):
        import_module(module).main([*words, "--help"])
    listed = re.findall(r"^  (-.*?)(?:  |$)", shown.getvalue(), re.MULTILINE)
    return re.findall(r"--[\w-]+", " ".join(listed))


def _keys(path, node, definitions):
    """Every key, and every word that a key may be set to."""
    if not isinstance(node, dict):
        return
    parts = [*node.get("allOf", ()), *node.get("anyOf", ()), node.get("then"), node.get("items")]
    if (name := node.get("$ref", "").rpartition("/")[2]) and path.count(".") < 4:
        parts.append(definitions[name])
    for part in parts:
        yield from _keys(path, part, definitions)
    yield from (f"{path}: {word}" for word in node.get("enum", ()))
    for key, part in {**node.get("properties", {}), "*": node.get("additionalProperties")}.items():
        if key != "*":
            yield f"{path}.{key}"
        yield from _keys(f"{path}.{key}", part, definitions)


def _weights_digest(preset):
    evaluator = tetrisai.Player(preset).evaluator
    arrays = {name: array.tolist() for name, array in evaluator.arrays().items()}
    text = json.dumps([dict(evaluator.weights), arrays], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


if __name__ == "__main__":
    print(*sorted(set(facts())), sep="\n")
