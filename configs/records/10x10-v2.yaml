# yaml-language-server: $schema=../schema.json
# Count whole games of tables-10x10-v2, for 20 CPU minutes.

name: record-10x10-v2
seed: 108

problem:
  board: 10x10
  rules: drop
  evaluator: tables-10x10-v2

measure:
  estimator: count
  block_pieces: 4_000_000
  pieces: 340_000_000
