"""A run's folder. One process writes to it, and any number may read it meanwhile."""

import logging
from contextlib import suppress
from pathlib import Path

from experiments.core.files import TEMPORARY_FILES
from experiments.store.arrays import FITS, MEMORY, Checkpoints, Memory
from experiments.store.blocks import BLOCKS, HISTOGRAMS, BlockStore
from experiments.store.lock import STATUS
from experiments.store.manifest import MANIFEST, Manifest, NoManifest, read_manifest
from tetrisai.errors import InputError
from tetrisai.inputs import printable

log = logging.getLogger(__name__)

_LOG_SUFFIXES = (".log", ".out", ".err")  # a batch job may open its log there before we start


class Store:
    """The work that a run has done. Only the holder of the folder's lock may open it."""

    def __init__(self, folder: Path) -> None:
        for leftover in (*folder.glob(TEMPORARY_FILES), *folder.glob(f"*/{TEMPORARY_FILES}")):
            with suppress(OSError):
                leftover.unlink()
        self.memory = Memory(folder)
        self.blocks = BlockStore(folder)
        self.checkpoints = Checkpoints(folder)

    def save(self) -> None:
        self.memory.save()  # first, since it says which candidates the blocks are of
        self.blocks.save()


def stored_manifest(folder: Path) -> Manifest | None:
    """None if there is no work for it to describe, or if it must be rebuilt."""
    try:
        return read_manifest(folder) if holds_work(folder) else None
    except NoManifest:
        log.warning(
            "%s is damaged or missing. It is rebuilt if the work there is this config's.",
            folder / MANIFEST,
        )
        return None


def holds_work(folder: Path) -> bool:
    journals = (f"{name}/*-*.parquet" for name in (BLOCKS, HISTOGRAMS, MEMORY))
    return any(any(folder.glob(part)) for part in (*journals, f"{FITS}/*.npz"))


def check_ours(folder: Path) -> None:
    """Refuse a folder with things in it that a run might overwrite."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but results need a folder")
    names = {path.name for path in folder.glob("[!.]*") if path.suffix not in _LOG_SUFFIXES}
    try:
        read_manifest(folder)
    except NoManifest:
        is_run = "config.yaml" in names and (names >= {STATUS, MANIFEST} or holds_work(folder))
        if not is_run and (others := sorted(names - {"lost+found"})):
            raise InputError(
                f"{folder} is not empty (it has {printable(others[0])}) and holds no run. "
                "Choose a new or empty folder with --out."
            ) from None
