about:
  run: own-evaluator
  game: Tetris on 10×8, drop rules
  name: baseline
  is: the top-ranked candidate, not shown to beat the baseline
  verdict: Nothing beat the baseline, which on fresh seeds scores 27.3 lines per game (95% interval 20.4 to 37.3). 'holes=4' cannot be told from the leader; about 520,000 pieces more would settle it.
evaluator: leader.py:evaluate
rules: drop
sliding: false
turning: anticlockwise
known_pieces: 1
depth: 1
weights:
  landing_height: 1.0
  holes: 1.0
