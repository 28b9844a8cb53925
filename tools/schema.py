"""The JSON Schema that gives editors completion: `make schema` writes it.

It describes the proper spellings. `load` accepts more, and checks more.
"""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from experiments.config.experiment import Root
from experiments.core.sections import Section
from experiments.problems import GAMES, OWN, OWN_KEYS, TETRIS, problem_class
from experiments.search.settings import SEARCHES

# YAML readers disagree on whether 4_000_000 and 1e6 are numbers or texts.
_AS_TEXT = {"pattern": r"^[-+]?[0-9_.]+([eE][-+]?[0-9]+)? ?%?$"}
# pydantic leaves its own names on the limits of a field that may be empty.
_LIMITS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}


def schema() -> dict[str, Any]:
    games = {game: problem_class(game) for game in GAMES}
    sections: list[type[Section]] = [*SEARCHES.values()]
    for kind in games.values():
        sections += [kind.Settings, kind.MeasureSettings]
    references, shared = models_json_schema(
        [(section, "validation") for section in sections], schema_generator=_Generator
    )
    definitions = shared["$defs"]

    def refer(section: type[Section]) -> JsonSchemaValue:
        return references[section, "validation"]

    root = Root.model_json_schema(schema_generator=_Generator)
    root["properties"]["problem"]["properties"] = {
        "game": {
            "description": "The game.",
            "anyOf": [{"enum": [*games]}, {"pattern": r"\.py(:|$)"}],
            "default": TETRIS,
        }
    }
    root["properties"]["search"]["properties"] = {
        "method": {"description": "How candidates are made.", "enum": [*SEARCHES]}
    }
    cases = []
    has_code = [{"required": [key]} for key in OWN_KEYS]
    brought = {"type": "object", "anyOf": has_code, "not": {"required": ["game"]}}
    for game, kind in games.items():
        definitions[refer(kind.Settings)["$ref"].split("/")[-1]]["properties"]["game"] = {}
        parts = {"problem": refer(kind.Settings), "measure": refer(kind.MeasureSettings)}
        cases.append(case := _case("problem", "game", game, parts, is_default=game == TETRIS))
        condition = case["if"]["properties"]["problem"]
        if game == TETRIS:
            condition["not"] = brought
        elif game == OWN:
            case["if"]["properties"]["problem"] = {"anyOf": [condition, brought]}
    for method, search in SEARCHES.items():
        cases.append(_case("search", "method", method, {"search": refer(search)}))
    dialect = {"$schema": _Generator.schema_dialect}
    return {**dialect, **root, "title": "tetrisai config", "allOf": cases, "$defs": definitions}


def _case(
    section: str, key: str, value: str, parts: dict[str, Any], *, is_default: bool = False
) -> dict[str, Any]:
    """Where `section.key` is `value`, the config's sections are `parts`."""
    inner: dict[str, Any] = {"properties": {key: {"const": value}}}
    condition: dict[str, Any] = {"properties": {section: inner}}
    if not is_default:
        inner |= {"type": "object", "required": [key]}
        condition["required"] = [section]
    return {"if": condition, "then": {"properties": parts}}


class _Generator(GenerateJsonSchema):
    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return {**super().int_schema(schema), "type": ["integer", "string"], **_AS_TEXT}

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return {**super().float_schema(schema), "type": ["number", "string"], **_AS_TEXT}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        inner = self.generate_inner(schema["schema"])
        limited = {_LIMITS.get(keyword, keyword): value for keyword, value in inner.items()}
        return {"anyOf": [limited, {"type": "null"}]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(schema(), indent=2) + "\n", encoding="utf-8")
