"""Whether a run may go on in a folder, and as what.

A run outlives the release that began it. Its *identity* must stay as it is, while its budgets and
its candidates may change.
"""

import json
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.config import Experiment
from experiments.config.plan import Plan
from experiments.config.raw import leaves
from experiments.config.ready import named_file
from experiments.core.files import copy_file
from experiments.core.formatting import at_most
from experiments.core.problem import Candidate
from experiments.search.parameters import DEFAULT_COUNT
from experiments.search.settings import Optimisation
from experiments.store import stored_manifest
from experiments.store.formats import pack_record, unpack_record
from experiments.store.manifest import Manifest
from tetrisai.errors import InputError, KeyPath, shorten
from tetrisai.inputs import printable
from tetrisai.usercode.files import digest_of

log = logging.getLogger(__name__)

_MOST_DIFFERENCES = 12
_OF_FILES = ("files", "programs", "instance_files")
_MOST_BLOCK = "most_block_pieces"


class OtherExperiment(InputError):
    """The folder's work is not that of this config, or of this code as it is now."""

    def __str__(self) -> str:
        remedy = "Choose another folder with --out, or delete this one to start again."
        return f"{super().__str__()}\n{remedy}"


def taken_up(folder: Path, experiment: Experiment) -> tuple[Experiment, Manifest | None, set[str]]:
    """The experiment as it goes on in a folder, the manifest there, and the files to spare."""
    experiment, spared = _with_kept_inputs(folder, experiment)
    stored = stored_manifest(folder)
    experiment = experiment.with_copied(stored.copied if stored else {})
    return resumed(folder, stored, experiment) if stored else experiment, stored, spared


def resumed(folder: Path, stored: Manifest, experiment: Experiment) -> Experiment:
    """A key left open keeps its stored value."""
    before = leaves(stored.identity) | leaves(stored.config)
    experiment = experiment.slowed(before.get(("measure", "slowness"), 1))  # it sets defaults
    experiment = _with_stored_blocks(experiment, stored)
    defaults = experiment.defaults
    if stored.format == 1:  # where a design's `step` did not space its values
        stepped = (key[:-1] for key in before if key[1:2] == ("parameters",) and key[-1] == "step")
        before = {(*key, "count"): DEFAULT_COUNT for key in stepped} | before
    kept = {key: before[key] for key in defaults if before.get(key, defaults[key]) != defaults[key]}
    with suppress(InputError):  # they are of another experiment, which is refused below
        experiment = experiment.changed(kept)
    _check_identity(folder, stored, experiment)
    for key, value in kept.items():
        log.info("The config leaves %s open, so it stays %s.", _dotted(key), _brief(value))
    return experiment


def _with_kept_inputs(folder: Path, experiment: Experiment) -> tuple[Experiment, set[str]]:
    """A config may name players in its own folder, which the run will replace.

    Returns it with copies in their place, made when they were first named, and their names.
    """
    changes, names = {}, set()
    for key, value in leaves(experiment.config).items():
        path = (named := named_file(value, folder)) and named.resolve()
        if path and path.parent == folder.resolve() and path.stem in ("best", "leader", "simplest"):
            copy = path.parent / "inputs" / path.name
            if not copy.exists():
                parts = [*folder.glob(f"{path.stem}.*"), *folder.glob(f"{path.stem}.*/**/*")]
                # Its code or tables first, so that a kill cannot leave the player without them.
                for part in sorted(filter(Path.is_file, parts), key=path.samefile):
                    copy_file(part, copy.parent / part.relative_to(folder))
            log.info("This run replaces %s, so it plays the copy in %s.", path.name, copy)
            changes[key] = value.replace(str(named), str(copy))
            names.add(path.name)
    return experiment.changed(changes), names


def identity(plan: Plan) -> dict[str, Any]:
    """Plain data that must stay the same for a folder to be resumed."""
    problem, search = plan.problem, plan.search
    baseline = problem.baseline
    tables = {"tables": Candidate({}, baseline.arrays).digest} if baseline.arrays else {}
    measure = {"metric": problem.metric.name, "estimator": plan.estimator, **problem.block_settings}
    measure[plan.measure.key_of("block_size")] = problem.block_size
    if plan.constraints:
        measure["require"] = plan.measure.plain()["require"]
    data = {
        "seed": plan.seed,
        "problem": {**problem.game, **baseline.settings, **tables},
        "measure": measure,
    }
    if isinstance(search, Optimisation):
        measure[plan.measure.key_of("budget")] = plan.candidate_budget
        # A list, because stored generations have a column for each parameter in this order.
        parameters = [
            {"name": axis.name, "min": axis.low, "max": axis.high, "log": axis.log}
            | {"step": float(f"{axis.step:.9g}")}
            | ({"multiple_of": axis.multiple} if axis.multiple else {})
            for axis in plan.axes
        ]
        fixed = search.model_dump(mode="json", exclude={"generations", "then"}, exclude_none=True)
        fixed |= {"when": plan.rules.key} if plan.rules.when else {}
        data["search"] = fixed | {"parameters": parameters}
    return _without_source(data)


def manifest_of(experiment: Experiment, stored: Manifest | None) -> Manifest:
    """A run that goes on keeps its name, and the versions and the time with which it began."""
    plan, problem = experiment.plan, experiment.plan.problem
    manifest = Manifest(
        name=experiment.name,
        seed=plan.seed,
        title=problem.title,
        game=problem.game,
        metric=problem.metric,
        unit=problem.unit,
        block_size=problem.block_size,
        histogram_label=problem.wording.histogram_label,
        wording=problem.wording,
        config=experiment.config,
        identity=identity(plan),
        copied=experiment.starts.copied,
    )
    if stored:
        kept = ("name", "version", "libraries", "commit", "created")
        manifest = replace(manifest, **{key: getattr(stored, key) for key in kept})
    return unpack_record(Manifest, pack_record(manifest))  # as it will compare once it is stored


def _with_stored_blocks(experiment: Experiment, stored: Manifest) -> Experiment:
    """Another budget gives Tetris other blocks, and so did formats 1 and 2, in any stage.

    Setting `block_pieces` would keep them too, but `auto` would then no longer cut them to fit.
    """
    measure, before = experiment.plan.measure, stored.config["measure"]
    is_open = _MOST_BLOCK in measure.key_names() and _MOST_BLOCK not in measure.given()
    differs = stored.format < 3 or stored.block_size != experiment.plan.problem.block_size
    if not is_open or "block_pieces" in before or not (differs or _MOST_BLOCK in before):
        return experiment
    most = before.get(_MOST_BLOCK, stored.block_size)
    return experiment.changed({("measure", _MOST_BLOCK): most})


def _check_identity(folder: Path, stored: Manifest, experiment: Experiment) -> None:
    before = leaves(_without_source(stored.identity))
    now = leaves(json.loads(json.dumps(identity(experiment.plan))))
    # A key that is newer than the folder makes no difference while it is left open.
    newer = experiment.defaults.keys() - before.keys()
    newer |= {key for key in now if key[:2] == ("problem", "programs")} - before.keys()
    differences = [
        _difference(key, before.get(key), now.get(key))
        for key in before | now
        if before.get(key) != now.get(key) and key not in newer
    ]
    if differences:
        lines = (f"\n  {printable(line)}" for line in at_most(_MOST_DIFFERENCES, differences))
        raise OtherExperiment(f"{folder} holds a different experiment:{''.join(lines)}")


def _without_source(identity: Any) -> dict[str, Any]:
    """An evaluator's file may be private, and a manifest is not. Older ones have its text."""
    problem = dict(identity["problem"])
    if problem.get("evaluator") == "custom" and "source" in problem:
        digest = digest_of(problem.pop("source").encode())
        problem["files"] = {**problem.get("files", {}), problem["file"]: digest}
    return {**identity, "problem": problem}


def _difference(key: KeyPath, before: object, now: object) -> str:
    if key in (("problem", "command"), ("problem", "bot")):  # which may hold a secret
        return f"{_dotted(key)} has changed"
    if len(key) == 3 and key[0] == "problem" and key[1] in _OF_FILES:  # by hashes
        change = "is new" if not before else "has changed" if now else "is no longer used"
        return f"{key[2]} {change}"
    return f"{_dotted(key)}: was {_brief(before)}, now {_brief(now)}"


def _dotted(key: KeyPath) -> str:
    return ".".join(map(str, key))


def _brief(value: object) -> str:
    return "not set" if value is None else shorten(json.dumps(value, ensure_ascii=False).strip('"'))
