"""`suggest`, and a panel's disputes."""
