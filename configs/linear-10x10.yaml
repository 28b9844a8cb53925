# yaml-language-server: $schema=schema.json
# Find the preset linear-10x10: a critic tunes all 34 built-in features, from the record holder's nine.
# records/ has the full measurement.

seed: 1

problem:
  board: 10x10
  rules: drop
  evaluator: dt10

search:
  method: auto
  parameters: ["**"]
