"""The state table's steps, one file each, and `run`."""
