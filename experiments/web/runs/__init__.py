"""The pages of runs: all in a list, one by itself, and several side by side."""
