# yaml-language-server: $schema=schema.json
# Repair the spoiled options of a chess engine, by matches over UCI.
# It needs Debian's package glaurung, and python-chess: pip install chess
problem:
  game: match
  function: uci_referee.py:play
  timeout: 2m
  weights:
    engine: /usr/games/glaurung
    depth: 2
    Threads: 1
    Hash: 4
    OwnBook: false
    # The engine's own values are all 100.
    Mobility (Middle Game): 10
    Mobility (Endgame): 10
    Passed Pawns (Middle Game): 10
    Passed Pawns (Endgame): 10
    Aggressiveness: 10
    Cowardice: 10
    Pawn Structure (Middle Game): 190
    Pawn Structure (Endgame): 190
    Space: 190
measure:
  sprt: [0, 5]
  games: 3000    # the most for the SPRT
search:
  budget: 8000   # games
  parameters:
    Mobility*: &option {min: 0, max: 200, type: int}
    Passed Pawns*: *option
    Pawn Structure*: *option
    Aggressiveness: *option
    Cowardice: *option
    Space: *option
