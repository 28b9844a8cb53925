# yaml-language-server: $schema=../schema.json
# Count at least 50 whole games of tengstrand-tuned.

name: record-tengstrand-counted
seed: 105

problem:
  board: 10x20
  rules: analyzer
  evaluator: tengstrand-tuned

measure:
  estimator: count
  block_pieces: 100_000_000
  pieces: 2_400_000_000
