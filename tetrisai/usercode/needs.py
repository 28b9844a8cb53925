"""Finds the files that a user's Python file needs, without running it."""

import ast
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tetrisai.usercode.files import Files, digest_of, name_of


def files_needed(path: Path, declared: Iterable[str]) -> Files:
    """The file, the modules that it imports from beside it, and the data files that they name.

    All get names relative to its folder, so that a copy of that is whole. A file that is named from
    the working directory joins them under that name; one with a full path gets a new name.
    """
    found = Files.read(path.parent, [path.name, *declared])
    contents, folder = dict(found.contents), found.folder
    for module in [name for name in contents if name.endswith(".py")]:
        for text, file in _files_named(contents[module], folder):
            [content] = Files.read(file.parent, [file.name]).contents.values()
            if Path(text).is_absolute():
                name = f"{digest_of(content)}-{file.name}"
                for written in (text, text.replace("\\", "\\\\")):
                    contents[module] = contents[module].replace(written.encode(), name.encode())
                text = name
            contents[name_of(text, folder)] = content
    relative = {name: data for name, data in contents.items() if not Path(name).is_absolute()}
    return Files(folder, relative)


def _files_named(source: bytes, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each text in the source, or pair of a folder and a text, that is the path of a file."""
    try:
        texts = list(dict.fromkeys(_texts(ast.parse(source))))
    except (SyntaxError, ValueError, RecursionError):
        return  # running it will say so
    folders = ["", *(text for text in texts if os.path.isdir(folder / text))]  # noqa: PTH112
    for text in (text for text in texts if "." in text):
        for name in dict.fromkeys(os.path.join(inner, text) for inner in folders):  # noqa: PTH118
            with suppress(OSError, ValueError, StopIteration):
                file = next(filter(Path.is_file, (folder / name, Path(name).absolute())))
                yield name, file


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
