"""The toolkit that jitted code is written with. It knows no game."""
