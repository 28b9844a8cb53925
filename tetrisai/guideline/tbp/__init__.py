"""The Tetris Bot Protocol, both ways: `server` is a bot, and `client` drives one.

https://github.com/tetris-bot-protocol/tbp-spec
"""
