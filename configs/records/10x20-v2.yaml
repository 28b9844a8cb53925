# yaml-language-server: $schema=../schema.json
# Measure tables-10x20-v2 by splitting, for 20 CPU minutes.

name: record-10x20-v2
seed: 109

problem:
  board: 10x20
  rules: drop
  evaluator: tables-10x20-v2

measure:
  estimator: splitting
  block_pieces: 3_200_000
  pieces: 256_000_000
