"""Files and values as people save and type them. Every fault is an `InputError`."""

from tetrisai.inputs.documents import Document, dump_yaml, parse_yaml, read_yaml
from tetrisai.inputs.text import printable, printable_lines, read_text
from tetrisai.inputs.values import (
    as_board_size,
    as_boolean,
    as_count,
    as_duration,
    as_integer,
    as_number,
    as_number_or_switch,
    as_path,
    as_weights,
    describe,
    function_reference,
)

__all__ = [
    "Document",
    "as_board_size",
    "as_boolean",
    "as_count",
    "as_duration",
    "as_integer",
    "as_number",
    "as_number_or_switch",
    "as_path",
    "as_weights",
    "describe",
    "dump_yaml",
    "function_reference",
    "parse_yaml",
    "printable",
    "printable_lines",
    "read_text",
    "read_yaml",
]
