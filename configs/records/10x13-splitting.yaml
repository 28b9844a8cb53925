# yaml-language-server: $schema=../schema.json
# Make the fit of 10x13.yaml again, and estimate its score by splitting.

name: record-10x13-splitting
seed: 106

problem:
  board: 10x13
  rules: drop
  evaluator: dt20

measure:
  estimator: splitting
  block_pieces: 1_600_000
  pieces: 12_800_000
  confirm_pieces: 12_800_000
  racing: false

search:
  method: learn
  fits: 1
