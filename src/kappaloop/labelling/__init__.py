"""Getting labels from people: how many, on which items, and how the answers are kept."""
