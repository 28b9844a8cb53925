# yaml-language-server: $schema=schema.json
# Measure the versions of Tengstrand's evaluator on 10x20.

seed: 1

problem:
  board: 10x20
  rules: analyzer
  evaluator: tengstrand-1.4.1

measure:
  pieces: 38_400_000
  confirm_pieces: 12_800_000
  racing: false                 # equal shares, as in a paper's table

search:
  method: list
  candidates:
    tengstrand-1.3: {evaluator: tengstrand-1.3}
    tengstrand-1.2: {evaluator: tengstrand-1.2}
    tengstrand-2011: {evaluator: tengstrand-2011}
