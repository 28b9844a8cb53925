# yaml-language-server: $schema=../schema.json
# Estimate the score of linear-10x20 by splitting.

name: record-linear-10x20
seed: 112

problem:
  board: 10x20
  rules: drop
  evaluator: linear-10x20

measure:
  estimator: splitting
  block_pieces: 1_600_000
  pieces: 192_000_000
