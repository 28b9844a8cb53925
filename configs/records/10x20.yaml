# yaml-language-server: $schema=../schema.json
# Bound the score of tables-10x20 by splitting, beside the record holder.

name: record-10x20
seed: 102

problem:
  board: 10x20
  rules: drop
  evaluator: dt20

measure:
  estimator: splitting
  block_pieces: 1_600_000       # time to learn the targets, for a player that so seldom loses
  pieces: 25_600_000
  confirm_pieces: 12_800_000
  racing: false
  precision: 0.1%               # out of reach, so that the confirmation does not stop early

search:
  method: list
  candidates:
    tables-10x20: {evaluator: tables-10x20}
