"""What a user brings: a function, a command, or a whole `Problem`."""
