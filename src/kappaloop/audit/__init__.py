"""Reading the record back, checking it, and joining two branches of it."""
