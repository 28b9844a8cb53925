"""Users' own code: what it consists of, how it is told from other code, and how it travels.

Start at `code.py`. Evaluators, functions and whole problems are each a `Code`, and a command has
only its `Files`.
"""
