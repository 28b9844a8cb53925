# yaml-language-server: $schema=../schema.json
# Fit tables on a board where their losses can still be counted, to check splitting against that.
# 10x13-splitting.yaml has the same seed, and so makes the same fit.

name: record-10x13
seed: 106

problem:
  board: 10x13
  rules: drop
  evaluator: dt20

measure:
  estimator: count
  block_pieces: 1_600_000
  pieces: 240_000_000
  confirm_pieces: 12_800_000
  racing: false

search:
  method: learn
  fits: 1
