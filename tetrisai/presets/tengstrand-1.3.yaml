# Evaluator 1.3 of Joakim Tengstrand's Tetris Analyzer.
evaluator: tengstrand-1.2
weights:
  hollow_3: 0.5
  hollow_4: 0.4
