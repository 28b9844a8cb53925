# yaml-language-server: $schema=../schema.json
# Estimate the score of tengstrand-tuned by splitting, beside the record holder.

name: record-tengstrand
seed: 104

problem:
  board: 10x20
  rules: analyzer
  evaluator: tengstrand-1.4.1

measure:
  estimator: splitting
  pieces: 25_600_000
  confirm_pieces: 12_800_000
  racing: false
  precision: 0.1%               # out of reach, so that the confirmation does not stop early

search:
  method: list
  candidates:
    tengstrand-tuned: {evaluator: tengstrand-tuned}
