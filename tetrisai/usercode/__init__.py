"""Users' own code: what it consists of, how it is told from other code, and how it travels."""
