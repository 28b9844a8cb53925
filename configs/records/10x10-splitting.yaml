# yaml-language-server: $schema=../schema.json
# Estimate the score of tables-10x10 by splitting, to check it against the count of 10x10.yaml.

name: record-10x10-splitting
seed: 107

problem:
  board: 10x10
  rules: drop
  evaluator: tables-10x10

measure:
  estimator: splitting
  pieces: 8_000_000
