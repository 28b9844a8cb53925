"""The duels as a program for the terminal."""
