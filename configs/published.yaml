# yaml-language-server: $schema=schema.json
# Measure the research literature's players on 10x20.
# For their other board, add: --set problem.board=10x10 --out results/published-10x10

seed: 1

problem:
  board: 10x20
  rules: drop
  evaluator: dt20

measure:
  pieces: 25_600_000
  racing: false                 # equal shares, as in a paper's table

search:
  method: list
  candidates:
    dt10: {evaluator: dt10}
    bcts: {evaluator: bcts}
    dellacherie: {evaluator: dellacherie}
    el-tetris: {evaluator: el-tetris}
    lee: {evaluator: lee}
