"""Our own clusterers: k-means, graph methods, many clusters and all rows."""
