"""What a run shows in a terminal, a batch job's log or a notebook.

Names come from users, so they are shown as `Text`, never as markup, and made `printable`.
"""

from experiments.terminal.observers import open_observer
from experiments.terminal.summary import print_summary

__all__ = ["open_observer", "print_summary"]
