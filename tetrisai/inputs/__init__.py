"""Files and values as people save and type them. Every fault is an `InputError`."""

from tetrisai.inputs.documents import Document, dump_yaml, parse_yaml, read_yaml
from tetrisai.inputs.text import printable, read_text
from tetrisai.inputs.values import (
    as_board_size,
    as_boolean,
    as_duration,
    as_integer,
    as_number,
    as_path,
    describe,
)

__all__ = [
    "Document",
    "as_board_size",
    "as_boolean",
    "as_duration",
    "as_integer",
    "as_number",
    "as_path",
    "describe",
    "dump_yaml",
    "parse_yaml",
    "printable",
    "read_text",
    "read_yaml",
]
