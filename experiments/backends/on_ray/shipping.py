"""Carries the driver's code to workers that have no checkout and no shared disk.

Ray's `py_modules` cannot be added to a Ray that is already running, except for single tasks, and
then Ray drops the upload after ten minutes, so that a node which joins later finds nothing.
"""

import io
import os
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any


def pack_code(modules: Iterable[str]) -> bytes:
    """A zip of the top-level packages that hold `modules`. The same files give the same zip."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        # What `__main__` defines is pickled whole.
        for name in sorted({module.partition(".")[0] for module in modules} - {"__main__"}):
            for path, root in _files(name):
                entry = zipfile.ZipInfo(path.relative_to(root).as_posix())
                archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _files(name: str) -> Iterator[tuple[Path, Path]]:
    module = sys.modules.get(name)
    for folder in map(Path, getattr(module, "__path__", ())):
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.relative_to(folder).parts:
                yield path, folder.parent
    if not hasattr(module, "__path__") and (file := getattr(module, "__file__", None)):
        yield Path(file), Path(file).parent


def make_entry(code_name: str) -> Callable[..., bytes]:
    """The function that workers run: it unpacks the code once for each node, and calls into it.

    Being nested, it is pickled whole, so a worker needs nothing of ours to load it.
    """

    def play(code: Any, setup_name: str, *parcels: Any) -> bytes:
        if not any(place.endswith(code_name) for place in sys.path):
            import shutil
            import tempfile

            import ray

            # A Ray that we have started has a home of its own, but users' code needs theirs.
            if home := os.environ.get("TETRISAI_HOME"):
                os.environ["USERPROFILE" if sys.platform == "win32" else "HOME"] = home
            context = ray.get_runtime_context()
            folder = Path(context.get_temp_dir(), context.get_session_name(), code_name)
            if not folder.exists():
                draft = Path(tempfile.mkdtemp(dir=folder.parent))
                zipfile.ZipFile(io.BytesIO(code)).extractall(draft)
                try:
                    draft.rename(folder)
                except OSError:  # another worker was quicker
                    shutil.rmtree(draft)
            sys.path.insert(0, str(folder))

        from experiments.backends.on_ray.worker import run_task

        return run_task(setup_name, *(memoryview(parcel) for parcel in parcels))

    return play
