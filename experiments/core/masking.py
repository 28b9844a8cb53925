"""Keeps secrets in a command line or the environment out of all that people see and pass on."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

COMMAND_KEYS = ("command", "bot")  # of a problem's settings, and of its `game`
SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".jar", ".rb", ".pl", ".lua", ".r", ".jl", ".ps1")

_MASK = "…"
# No rule can tell a secret from another argument, so only these parts of a word are shown: a
# program's path, a place for a value, and the name of an option or a variable.
_SHOWN = re.compile(
    rf"""\.\.?[/\\][\w./\\-]+$ | [\w./\\-]+(?i:{"|".join(map(re.escape, SCRIPTS))})$
    | (-\w|[\w.\ -]+=)?\{{[\w.\ -]+\}}$ | --[a-z][a-z_.-]*(=|$) | -[a-zA-Z]$
    | [A-Z][A-Z\d_]*=(?=[^=])""",
    re.VERBOSE,
)
_SECRET_NAME = r"(key|token|secret|pass(word|wd|phrase)?|credentials?|auth|bearer|pin)"
_WITHIN = re.compile(  # a URL's password, or a value whose name says that it is secret
    rf"""(?<=://)[^/\s:@]*:([^\s@]+)@ | {_SECRET_NAME}["']?[=:\s]+["']?([^\s"'&;,]{{3,}})""",
    re.IGNORECASE | re.VERBOSE,
)
_LIKE_A_KEY = re.compile(r"(?=[\w-]*\d)(?=[\w-]*[a-zA-Z])[\w-]{12,}")
_FILE_NAME = re.compile(r"[\w./\\-]+\.[a-z]{1,4}")
# Shorter values would be found in any text: of an argument, a variable, and one named as secret.
_SHORTEST, _SHORTEST_VALUE, _SHORTEST_NAMED = 6, 8, 4


def shown_command(words: Sequence[str]) -> str:
    parts = (shown + _MASK * bool(hidden) for shown, hidden in map(_parted, words[1:]))
    return " ".join([words[0], *parts])


def command_of(game: Mapping[str, Any]) -> Sequence[str]:
    return next((game[key] for key in COMMAND_KEYS if isinstance(game.get(key), list)), ())


def shown_config(config: Mapping[str, Any], game: Mapping[str, Any]) -> dict[str, Any]:
    if not (words := command_of(game)):
        return dict(config)
    shown = dict.fromkeys(config["problem"].keys() & COMMAND_KEYS, shown_command(words))
    return {**config, "problem": {**config["problem"], **shown}}


def masked(text: str, game: Mapping[str, Any], env: Mapping[str, str] = {}) -> str:
    """What users' code has said, with a variable's name for its value, and no hidden argument."""
    masks = {secret: f"${name}" for name, secret in _secrets_of_variables(env)}
    masks |= dict.fromkeys(_secrets_of_command(command_of(game)), _MASK)
    for secret in filter(text.__contains__, sorted(masks, key=len, reverse=True)):
        pattern = re.escape(secret)
        if len(secret) < _SHORTEST_VALUE:  # it must stand alone
            pattern = rf"(?<![a-zA-Z\d]){pattern}(?![a-zA-Z\d])"
        text = masks[secret].join(re.split(pattern, text))
    return text


def _secrets_of_variables(env: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name, value in {**os.environ, **env}.items():
        is_named = name in env or re.search(f"{_SECRET_NAME}$", name, re.IGNORECASE)
        is_long = len(value) >= _SHORTEST_VALUE and not PurePath(value).is_absolute()
        if is_long or (is_named and len(value) >= _SHORTEST_NAMED):
            yield from ((name, secret) for secret in (value, *_secrets_within(value)))


def _secrets_of_command(words: Sequence[str]) -> Iterator[str]:
    yield from (each for each in _secrets_within(" ".join(words[1:])) if not _SHOWN.fullmatch(each))
    for _, hidden in map(_parted, words[1:]):
        value = re.sub(r"^-\w|^[\w.-]+=(?=[^=])", "", hidden)  # as in -pSECRET
        if len(value) >= _SHORTEST and not _FILE_NAME.fullmatch(value):
            yield from (hidden, value, *_LIKE_A_KEY.findall(value))


def _parted(word: str) -> tuple[str, str]:
    """What is shown of a word, and the rest."""
    shown = found[0] if (found := _SHOWN.match(word)) else ""
    return shown, word[len(shown) :]


def _secrets_within(text: str) -> Iterator[str]:
    return (found[found.lastindex or 0] for found in _WITHIN.finditer(text))
