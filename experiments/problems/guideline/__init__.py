"""The modern game as a problem."""
