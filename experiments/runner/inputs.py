"""Keeps the players that a config takes from its own run's folder, which the run will replace."""

import logging
from pathlib import Path

from experiments.config import Experiment
from experiments.config.raw import leaves
from experiments.config.ready import named_file
from experiments.core.files import copy_file

log = logging.getLogger(__name__)

_INPUTS = "inputs"
_REPLACED = ("best", "leader")


def with_kept_inputs(folder: Path, experiment: Experiment) -> tuple[Experiment, set[str]]:
    """It with copies in place of those files, made when they were first named, and their names."""
    changes, names = {}, set()
    for key, value in leaves(experiment.config).items():
        path = (named := named_file(value, folder)) and named.resolve()
        if path and path.parent == folder.resolve() and path.stem in _REPLACED:
            copy = path.parent / _INPUTS / path.name
            if not copy.exists():
                parts = [*folder.glob(f"{path.stem}.*"), *folder.glob(f"{path.stem}.*/**/*")]
                # Its code or tables first, so that a kill cannot leave the player without them.
                for part in sorted(filter(Path.is_file, parts), key=path.samefile):
                    copy_file(part, copy.parent / part.relative_to(folder))
            log.info("This run replaces %s, so it plays the copy in %s.", path.name, copy)
            changes[key] = value.replace(str(named), str(copy))
            names.add(path.name)
    return experiment.changed(changes), names
