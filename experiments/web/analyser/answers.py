"""Answers the analyser's questions with plain data. All of this runs in a worker process."""

from collections import deque
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any

from experiments.core.sections import match_keys
from experiments.web.analyser import classic, modern
from experiments.web.analyser.classic import Classic
from experiments.web.analyser.modern import Modern
from experiments.web.analyser.position import Contender, Position, Question
from experiments.web.shelf import MODERN, Shelf
from experiments.web.thinking import has_time
from tetrisai.board import EMPTY
from tetrisai.errors import InputError
from tetrisai.evaluators.custom import Custom
from tetrisai.evaluators.tables import Tables
from tetrisai.guideline import State
from tetrisai.guideline.fumen import fumens_in, stack_from_text
from tetrisai.guideline.picture import SHOWN_ROWS
from tetrisai.guideline.rules import WIDTH
from tetrisai.inputs import dump_yaml
from tetrisai.inputs.drawings import read_drawing
from tetrisai.player_files import load_strategy
from tetrisai.rules import RuleSet
from tetrisai.strategy import Strategy

_LOST_GAMES = 6
_LOWEST_WHOLE_BOARD = 6  # fewer rows are a stack, even with an empty one on top
_STEPS_KEPT = 30  # before a disagreement, to step back through


def rank(shelf: Shelf, question: Question) -> dict[str, Any]:
    """Each player's view of the position. One that cannot play says why, and spares the other."""
    position = question.position.model_copy(update={"rows": question.position.board.letters})
    views = [_view(shelf, question, contender, position) for contender in question.players]
    return {"position": position, "views": views, "rules": _rules(shelf, question)}


def _view(shelf: Shelf, question: Question, player: Contender, position: Position) -> object:
    """Its weights are shown even if it cannot play, since they may be the cause."""
    view: dict[str, Any] = {}
    try:
        if question.game != MODERN:
            evaluator = _classic(shelf, player).evaluator
            view["takes_new_weights"] = isinstance(evaluator, Custom) and not evaluator.weights
        analyst = _analyst(shelf, question, player)
        view |= analyst.describe(position)
        rules = _rules(shelf, question)
        game = {"rules": rules.name, "sliding": rules.sliding} if rules else {"game": MODERN}
        settings = {"evaluator": shelf.reference(player.run, player.name), **view["search"]}
        view["config"] = dump_yaml({**game, **settings, "weights": view.pop("given")})
        options, own = analyst.rank(position), analyst.play(position)
    except InputError as error:
        return {**view, "message": str(error)}
    plays = next((place for place, each in enumerate(options) if each.after == own), None)
    return {**view, "moves": [option._asdict() for option in options], "plays": plays}


def disagreement(shelf: Shelf, question: Question) -> dict[str, Any]:
    """Make the first player's move, and play on until the two differ, lose or run out of time."""
    analysts = [_analyst(shelf, question, contender) for contender in question.players]
    trail = deque([question.position], _STEPS_KEPT)
    for played in count():
        ours, theirs = (analyst.play(trail[-1]) for analyst in (analysts[0], analysts[-1]))
        if ours is None or (played and (ours != theirs or not has_time())):
            break
        trail.append(ours)
    end = "lost" if ours is None else "differ" if ours != theirs else "agree"
    return {"end": end, "played": played, "trail": list(trail)[-played:] if played else []}


def losses(shelf: Shelf, question: Question) -> dict[str, Any]:
    """Those of the last player. The first may set the rules."""
    games = _analyst(shelf, question, question.players[-1]).lost_games(question, _LOST_GAMES)
    if not games:
        remedy = "more garbage" if question.game == MODERN else "a lower board, a shallower search"
        raise InputError(f"no lost game was found in the time allowed; try {remedy} or --patience")
    return {"games": [[frame._asdict() for frame in game] for game in games]}


def pasted(shelf: Shelf, question: Question) -> dict[str, Any]:
    """A stack lies on the board's floor. A whole board, which shows its room, brings its height."""
    text, rows = question.text, question.position.rows
    if question.game == MODERN:
        board = stack_from_text(text, SHOWN_ROWS)
        State(board, "")  # which refuses another size, from which the page has no way back
        return {"rows": board.letters}
    width = max(len(rows[0]), WIDTH)  # rows of 10 are far likelier a stack than a frame around 8
    drawn = [] if fumens_in(text) else read_drawing(text, width)
    is_whole = len(drawn) >= _LOWEST_WHOLE_BOARD and not drawn[0].strip(EMPTY)
    return {"rows": stack_from_text(text, 0 if is_whole else len(rows), width).letters}


def home(shelf: Shelf, question: Question) -> dict[str, Any]:
    """The size of board that a classic player was made for, if it was made for one."""
    strategy = _classic(shelf, question.players[0])
    is_fixed = isinstance(strategy.evaluator, Tables)
    return {"size": strategy.evaluator.usual_size if is_fixed else strategy.tuned_on}


ANSWERS = {answer.__name__: answer for answer in (rank, disagreement, losses, pasted, home)}


def _rules(shelf: Shelf, question: Question) -> RuleSet | None:
    """Both play by the same, or they could not be compared. The modern game has no choice."""
    if question.game == MODERN:
        return None
    try:
        first = _classic(shelf, question.players[0])
    except InputError:  # its own view says why
        first = load_strategy("linear")
    return first.changed(rules=question.rules, sliding=question.sliding).rules


def _analyst(shelf: Shelf, question: Question, player: Contender) -> Classic | Modern:
    version = shelf.changed(player.run), tuple(player.weights)  # a function takes them in order
    return _changed(shelf, player, _rules(shelf, question), version)


def _classic(shelf: Shelf, player: Contender) -> Strategy:
    return _loaded(shelf, player.run, player.name, shelf.changed(player.run))


# Loading and compiling are slow, so a player is kept while its `version` stays.
@lru_cache(maxsize=8)
def _changed(
    shelf: Shelf, player: Contender, rules: RuleSet | None, version: object
) -> Classic | Modern:
    search = match_keys(player.search, modern.SEARCH if rules is None else classic.SEARCH)
    if rules is None:
        return Modern(shelf.modern(player.run, player.name).changed(player.weights, **search))
    strategy = _classic(shelf, player).changed(weights=player.weights or None, **search)
    return Classic(replace(strategy, rules=rules))


@lru_cache(maxsize=8)
def _loaded(shelf: Shelf, run: str | None, name: str, version: object) -> Strategy:
    return shelf.classic(run, name)
