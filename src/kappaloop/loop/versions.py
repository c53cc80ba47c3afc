"""The rules can tighten from one release to the next, and an entry is verified by its own."""

RULES = 2
"""The version of the rules that new entries are made by."""
