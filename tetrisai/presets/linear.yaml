# No features yet: `weights` names them.
evaluator: linear
rules: drop
