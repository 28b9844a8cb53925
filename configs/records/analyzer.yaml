# yaml-language-server: $schema=../schema.json
# Bound the score of tables-analyzer by splitting, beside the record holder.

name: record-analyzer
seed: 103

problem:
  board: 10x20
  rules: analyzer
  evaluator: tengstrand-1.4.1

measure:
  estimator: splitting
  block_pieces: 1_600_000
  pieces: 25_600_000
  confirm_pieces: 12_800_000
  racing: false
  precision: 0.1%               # out of reach, so that the confirmation does not stop early

search:
  method: list
  candidates:
    tables-analyzer: {evaluator: tables-analyzer}
