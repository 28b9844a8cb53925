# yaml-language-server: $schema=../schema.json
# Estimate tables-analyzer again, with a danger score that owes nothing to its tables.

name: record-analyzer-second-danger
seed: 108

problem:
  board: 10x20
  rules: analyzer
  evaluator: tables-analyzer

measure:
  estimator: splitting
  danger: board
  block_pieces: 3_200_000
  pieces: 96_000_000
