"""The analyser. The page holds the position, and each of its questions comes with all it needs."""
