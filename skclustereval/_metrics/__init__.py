"""Indices that rate a labelling. Importing a family adds it to the registry."""

from . import centroid, density, neighbors, pairwise, separation, silhouette

__all__ = ["centroid", "density", "neighbors", "pairwise", "separation", "silhouette"]
