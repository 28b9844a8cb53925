about:
  run: own-function
  game: mine.py:simulate
weights:
  x: 1.0
  style: flat
