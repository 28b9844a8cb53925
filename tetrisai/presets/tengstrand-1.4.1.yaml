# Evaluator 1.4.1 of Joakim Tengstrand's Tetris Analyzer.
evaluator: tengstrand-1.3
weights:
  area_width_corner: 2.8
  altitude: 1.4
