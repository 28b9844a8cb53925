"""The types and words that all layers share."""
