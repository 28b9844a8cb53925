# yaml-language-server: $schema=../schema.json
# Estimate tables-10x20 again, with a danger score that owes nothing to its tables.

name: record-10x20-second-danger
seed: 107

problem:
  board: 10x20
  rules: drop
  evaluator: tables-10x20

measure:
  estimator: splitting
  danger: board
  block_pieces: 3_200_000
  pieces: 96_000_000
