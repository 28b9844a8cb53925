"""From a user's function to a scorer: its code, its arguments, and the choice of how to run it."""
