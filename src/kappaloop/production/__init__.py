"""Using a judge: `items`, `judge`, `gate` and pass rates."""
