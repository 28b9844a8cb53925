about:
  run: duel
  game: Connect Four against alpha-beta at depth 2
  name: baseline
  is: the top-ranked candidate, not shown to beat the baseline
  verdict: Nothing beat the baseline, which on fresh seeds scores 0.500 share of points (95% interval 0.314 to 0.686), or 0 Elo against the opponent (-136 to +136). 'centre=8' cannot be told from the leader; about 2,300 games more would settle it.
game: connect-four
search: alpha-beta
depth: 2
weights:
  one: 0.0
  two: 1.0
  three: 500.0
  centre: 0.0
  parity: 0.0
