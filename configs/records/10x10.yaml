# yaml-language-server: $schema=../schema.json
# Count at least 1,000 whole games of tables-10x10, beside the record holder.

name: record-10x10
seed: 101                       # no search uses a seed of these configs

problem:
  board: 10x10
  rules: drop
  evaluator: dt10

measure:
  estimator: count
  block_pieces: 200_000
  pieces: 240_000_000
  confirm_pieces: 8_000_000
  racing: false
  precision: 0.1%               # out of reach, so that the confirmation does not stop early

search:
  method: list
  candidates:
    tables-10x10: {evaluator: tables-10x10}
