"""`import`: bring labels, items and verdicts into a workspace, new or not.

`sources` reads what was named, `plan` works out every file's new content without writing any, and
`run` writes them all or none.
"""
