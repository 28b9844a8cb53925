"""The types and words that every room shares. It imports no other room."""
