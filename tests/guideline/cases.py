"""Boards on which the rules are hard to get right."""

from random import Random

from tetrisai import Board
from tetrisai.guideline import Player, State

T_SPIN_DOUBLE = ["XX--------", "X---XXXXXX", "XX-XXXXXXX"]


def board(rows):
    return Board.from_text(rows or ["-" * 10], least_height=4)


def ragged(chance: Random, height):
    """Random cells, full of caves. The top of a high one leaves some room to spawn in."""
    density, rows = chance.uniform(0.15, 0.7), []
    for y in range(40):
        cells = [y < height and chance.random() < density for _ in range(10)]
        if y in (19, 20) and chance.random() < 0.9:
            cells[3:7] = [False] * 4
        cells[chance.randrange(10)] = False
        rows.append(cells)
    return Board.from_array(rows[::-1])


def ragged_states(seed, heights, pieces=1):
    chance = Random(seed)
    for height in heights:
        queue = chance.sample("IOTLJSZ", 7)
        held = chance.choice([None, "T", "I", "S"])
        yield State(ragged(chance, height), queue[:pieces], held, chance.randrange(5), height % 2)


def played_states(seed, count):
    """Positions from games under garbage, which have T-slots, wells and combos."""
    player, states = Player(beam=2), []
    while len(states) < count:
        session = player.start(seed=seed + len(states), garbage_rate=0.4)
        while not session.over and len(states) < count:
            states.append(session.state)
            session.advance(3)
    return states
