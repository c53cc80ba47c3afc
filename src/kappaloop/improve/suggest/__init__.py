"""`suggest`: propose edits to the prompt, and try them on items that their author did not see."""
