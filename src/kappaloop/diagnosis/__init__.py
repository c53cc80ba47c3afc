"""Why a judge disagrees: clusters, slices, drift, diffs and probes."""
