# Yiyuan Lee's four weights. His own game has 22 rows, a 7-bag and two known pieces.
evaluator: linear
rules: drop
before_clearing: true
weights:
  aggregate_height: -0.510066
  lines: 0.760666
  holes: -0.35663
  bumpiness: -0.184483
