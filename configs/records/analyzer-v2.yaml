# yaml-language-server: $schema=../schema.json
# Measure tables-analyzer-v2 by splitting, for 20 CPU minutes.

name: record-analyzer-v2
seed: 110

problem:
  board: 10x20
  rules: analyzer
  evaluator: tables-analyzer-v2

measure:
  estimator: splitting
  block_pieces: 3_200_000
  pieces: 256_000_000
