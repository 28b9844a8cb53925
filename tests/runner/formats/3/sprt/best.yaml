about:
  run: sprt
  game: Connect Four against alpha-beta at depth 2
  name: tuned
  is: the significant winner
  verdict: '''tuned'' passes the SPRT and beats the baseline: +37 Elo (95% interval +9 to +65), or +48 normalised, in 400 games on fresh seeds.'
game: connect-four
search: alpha-beta
depth: 2
weights:
  one: 9.30469
  two: 138.262
  three: 517.286
  centre: 48.5046
  parity: 246.218
