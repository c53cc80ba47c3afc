from remembered import remembered_intervals  # noqa: F401
