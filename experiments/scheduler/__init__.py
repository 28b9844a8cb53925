"""Answers a study from the store, and keeps the workers busy with whatever is missing."""
