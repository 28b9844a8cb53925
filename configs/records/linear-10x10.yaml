# yaml-language-server: $schema=../schema.json
# Count at least 25,000 whole games of linear-10x10.

name: record-linear-10x10
seed: 111

problem:
  board: 10x10
  rules: drop
  evaluator: linear-10x10

measure:
  estimator: count
  block_pieces: 4_000_000
  pieces: 480_000_000
