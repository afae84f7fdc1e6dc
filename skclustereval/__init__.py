"""Is this clustering any good, and how many clusters are there?"""

from importlib.metadata import version as _version

from ._metrics.centroid import (
    calinski_harabasz_score,
    davies_bouldin_score,
    inertia_loss,
    magnitude_loss,
    pbm_score,
    s_dbw_loss,
    xie_beni_loss,
)
from ._metrics.density import dbcv_clusters, dbcv_score
from ._metrics.neighbors import connectivity_loss, hopkins_score
from ._metrics.pairwise import c_index_loss, dunn_score, point_biserial_score
from ._metrics.registry import get_metric_names
from ._metrics.separation import (
    projected_separation_matrix,
    projected_separation_score,
    projected_spread_loss,
    qiu_joe_score,
)
from ._metrics.silhouette import (
    silhouette_samples,
    silhouette_score,
    simplified_silhouette_score,
)
from ._metrics.summary import cluster_summary, evaluate_clustering

__version__ = _version("skclustereval")

__all__ = [
    "c_index_loss",
    "calinski_harabasz_score",
    "cluster_summary",
    "connectivity_loss",
    "davies_bouldin_score",
    "dbcv_clusters",
    "dbcv_score",
    "dunn_score",
    "evaluate_clustering",
    "get_metric_names",
    "hopkins_score",
    "inertia_loss",
    "magnitude_loss",
    "pbm_score",
    "point_biserial_score",
    "projected_separation_matrix",
    "projected_separation_score",
    "projected_spread_loss",
    "qiu_joe_score",
    "s_dbw_loss",
    "silhouette_samples",
    "silhouette_score",
    "simplified_silhouette_score",
    "xie_beni_loss",
]
