about:
  run: sprt
  game: Connect Four against alpha-beta at depth 2
game: connect-four
search: alpha-beta
depth: 2
weights:
  one: 0.0
  two: 1.0
  three: 500.0
  centre: 0.0
  parity: 0.0
