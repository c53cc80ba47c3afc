"""Why the judge disagrees with gold: a few ranked clusters, each with a cause and a fix."""

from kappaloop.diagnosis.clusters.model import Case, Cause, Cluster
from kappaloop.diagnosis.clusters.search import find_clusters

__all__ = ["Case", "Cause", "Cluster", "find_clusters"]
