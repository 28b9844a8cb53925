"""What a Python file shows of its needs, without being run."""

import ast
import os
import site
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from tetrisai.errors import InputError, match_name

OUR_PACKAGES = ("tetrisai", "experiments")

_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
)


@cache
def is_own_file(file: str | Path) -> bool:
    """Not Python's, a package's or ours. A notebook's cell counts, but not code from a string."""
    if str(file).startswith(("<string>", "<frozen")) or "site-packages" in Path(file).parts:
        return False
    return not any(Path(file).absolute().is_relative_to(folder) for folder in _LIBRARIES)


def parsed(source: str | bytes, file: str | Path) -> ast.Module:
    try:
        return ast.parse(source, str(file))
    except (SyntaxError, ValueError, RecursionError) as error:
        line, reason = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise InputError(f"{file}:{line}: {reason}") from None


def function_named(name: str, source: str, path: Path) -> str:
    """The proper spelling of a name, unless the module may give a value to it as it is."""
    tree = parsed(source, path)
    for node in ast.walk(tree):  # a variable, a definition or an import
        if name in (getattr(node, part, None) for part in ("id", "name", "asname")):
            return name
    functions = (node.name for node in tree.body if isinstance(node, ast.FunctionDef))
    return match_name(name, functions, f"function of {path.name}")


def module_files(name: str, root: Path) -> Iterator[Path]:
    """The files under `root` that importing a dotted name would run."""
    for part in filter(None, name.split(".")) if name.split(".")[0] not in OUR_PACKAGES else ():
        root /= part
        yield from filter(Path.is_file, (root / "__init__.py", root.with_suffix(".py")))


def imported_by(source: bytes, path: Path, root: Path) -> Iterator[Path]:
    """The files that the file at `path` imports, if imports start at `root`."""
    with suppress(InputError):  # running it will say so, and it may be meant for another Python
        for node in ast.walk(parsed(source, path)):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    yield from module_files(alias.name, root)
            elif isinstance(node, ast.ImportFrom):
                start = Path(os.path.normpath(path / ("../" * node.level))) if node.level else root
                for alias in node.names:
                    yield from module_files(f"{node.module or ''}.{alias.name}", start)


def data_named_in(source: bytes, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each text in the source, or pair of a folder and a text, that is the path of a file."""
    texts = []
    with suppress(InputError, RecursionError):
        texts = list(dict.fromkeys(_texts(parsed(source, ""))))
    folders = ["", *(text for text in texts if os.path.isdir(folder / text))]  # noqa: PTH112
    for text in (text for text in texts if "." in text):
        for name in dict.fromkeys(os.path.join(inner, text) for inner in folders):  # noqa: PTH118
            with suppress(OSError, ValueError, StopIteration):
                yield name, next(filter(Path.is_file, (folder / name, Path(name).absolute())))


def _texts(node: ast.AST) -> Iterator[str]:
    """The strings in code, but for its `if __name__ == "__main__"` and what it opens to write."""
    match node:
        case ast.Constant(str(text)) if text.strip("./\\"):
            yield text
        case ast.If(test=ast.Compare(left=ast.Name("__name__"))):
            pass
        case ast.Call(ast.Name("open"), [_, ast.Constant(str(mode)), *_]) if "r" not in mode:
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _texts(child)
