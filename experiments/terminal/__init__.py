"""What a run shows in a terminal, a batch job's log or a notebook.

Names come from users, so they are shown as `Text`, never as markup, and made `printable`.
"""
