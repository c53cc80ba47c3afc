"""One reading of a workspace, one dimension in it, and one step in progress."""
