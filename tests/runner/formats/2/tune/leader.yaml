about:
  run: simulate
  game: simulate
  name: tuned
  is: the top-ranked candidate
  verdict: '''tuned'' beats the baseline: -0.0920 against 4.53 score on fresh seeds, a gain of 4.62 (95% interval +4.624851 to +4.624851).'
weights:
  x: 3.9878
  depth: 2
  style: tall
  width: 1
