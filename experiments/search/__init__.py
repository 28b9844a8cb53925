"""Designs and optimisers, by ask and tell. None of them plays a block or knows a game."""
