"""Sets the kernels up and calls them. Importing any of it imports numba."""
