about:
  run: simulate
  game: simulate
weights:
  x: 2.5
  depth: 3
  style: flat
  width: 4
