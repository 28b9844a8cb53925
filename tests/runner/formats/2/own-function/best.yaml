about:
  run: own-function
  game: mine.py:simulate
  name: style=tall
  is: the significant winner
  verdict: '''style=tall'' beats the baseline: 0.468 against -0.532 score on fresh seeds, a gain of 1.00 (95% interval exact). ''x=-1'' failed.'
weights:
  x: 1.0
  style: tall
