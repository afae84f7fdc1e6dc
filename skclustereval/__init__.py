"""Is this clustering any good, and how many clusters are there?"""

from importlib.metadata import version as _version

from ._cluster.portfolio import SampleCut
from ._criteria.auto.criterion import Auto
from ._criteria.auto.scorer import auto_scorer
from ._criteria.auto.structure import StructureTest
from ._criteria.base import Comparison, Criterion
from ._criteria.consensus import Consensus
from ._criteria.data import SearchData
from ._criteria.gap import Gap
from ._criteria.prediction_strength import PredictionStrength
from ._criteria.rules import select_elbow, select_max, select_one_se, select_threshold
from ._criteria.stability import Stability
from ._describe.boundaries import cluster_boundaries
from ._describe.comparison import compare_clusterings
from ._describe.description import describe_clusters
from ._describe.drift import cluster_drift
from ._describe.evaluation import evaluate_clustering
from ._describe.relations import cluster_linkage, match_clusters
from ._describe.stability import cluster_stability, consensus_matrix
from ._describe.summary import cluster_summary
from ._estimators.fitting import Candidate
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
from ._metrics.gower import gower_distances
from ._metrics.graph import assortativity_score, modularity_score
from ._metrics.neighbors import connectivity_loss, hopkins_score
from ._metrics.pairwise import c_index_loss, dunn_score, point_biserial_score
from ._metrics.qiu_joe import qiu_joe_score
from ._metrics.registry import get_metric_names
from ._metrics.separation import (
    projected_separation_matrix,
    projected_separation_score,
    projected_spread_loss,
)
from ._metrics.silhouette import (
    silhouette_samples,
    silhouette_score,
    simplified_silhouette_score,
)
from ._plot.consensus import ConsensusDisplay
from ._plot.curve import SelectionCurveDisplay
from ._plot.drift import DriftDisplay
from ._plot.k_distance import KDistanceDisplay
from ._plot.magnitude import (
    CardinalityDisplay,
    MagnitudeCardinalityDisplay,
    MagnitudeDisplay,
)
from ._plot.profile import ClusterProfileDisplay
from ._plot.report import ClusterReportDisplay
from ._plot.scatter import ClusterScatterDisplay
from ._plot.separation import SeparationDisplay
from ._plot.silhouette import SilhouetteDisplay
from ._plot.stability import StabilityDisplay
from ._plot.tree import ClusterTreeDisplay
from ._report.report import ClusterReport
from ._scoring.scorer import (
    assortativity_scorer,
    calinski_harabasz_scorer,
    dbcv_scorer,
    dunn_scorer,
    make_cluster_scorer,
    modularity_scorer,
    neg_c_index_scorer,
    neg_connectivity_scorer,
    neg_davies_bouldin_scorer,
    neg_inertia_scorer,
    neg_magnitude_scorer,
    neg_projected_spread_scorer,
    neg_s_dbw_scorer,
    neg_xie_beni_scorer,
    pbm_scorer,
    point_biserial_scorer,
    projected_separation_scorer,
    qiu_joe_scorer,
    silhouette_scorer,
    simplified_silhouette_scorer,
)
from ._scoring.split import NoSplit
from ._search.cluster_search import ClusterSearch
from ._search.ranking import rank_clusterings
from ._search.selector import KSelector
from ._table.encoder import TableEncoder

__version__ = _version("skclustereval")

__all__ = [
    "Auto",
    "Candidate",
    "CardinalityDisplay",
    "ClusterProfileDisplay",
    "ClusterReport",
    "ClusterReportDisplay",
    "ClusterScatterDisplay",
    "ClusterSearch",
    "ClusterTreeDisplay",
    "Comparison",
    "Consensus",
    "ConsensusDisplay",
    "Criterion",
    "DriftDisplay",
    "Gap",
    "KDistanceDisplay",
    "KSelector",
    "MagnitudeCardinalityDisplay",
    "MagnitudeDisplay",
    "NoSplit",
    "PredictionStrength",
    "SampleCut",
    "SearchData",
    "SelectionCurveDisplay",
    "SeparationDisplay",
    "SilhouetteDisplay",
    "Stability",
    "StabilityDisplay",
    "StructureTest",
    "TableEncoder",
    "assortativity_score",
    "assortativity_scorer",
    "auto_scorer",
    "c_index_loss",
    "calinski_harabasz_score",
    "calinski_harabasz_scorer",
    "cluster_boundaries",
    "cluster_drift",
    "cluster_linkage",
    "cluster_stability",
    "cluster_summary",
    "compare_clusterings",
    "connectivity_loss",
    "consensus_matrix",
    "davies_bouldin_score",
    "dbcv_clusters",
    "dbcv_score",
    "dbcv_scorer",
    "describe_clusters",
    "dunn_score",
    "dunn_scorer",
    "evaluate_clustering",
    "get_metric_names",
    "gower_distances",
    "hopkins_score",
    "inertia_loss",
    "magnitude_loss",
    "make_cluster_scorer",
    "match_clusters",
    "modularity_score",
    "modularity_scorer",
    "neg_c_index_scorer",
    "neg_connectivity_scorer",
    "neg_davies_bouldin_scorer",
    "neg_inertia_scorer",
    "neg_magnitude_scorer",
    "neg_projected_spread_scorer",
    "neg_s_dbw_scorer",
    "neg_xie_beni_scorer",
    "pbm_score",
    "pbm_scorer",
    "point_biserial_score",
    "point_biserial_scorer",
    "projected_separation_matrix",
    "projected_separation_score",
    "projected_separation_scorer",
    "projected_spread_loss",
    "qiu_joe_score",
    "qiu_joe_scorer",
    "rank_clusterings",
    "s_dbw_loss",
    "select_elbow",
    "select_max",
    "select_one_se",
    "select_threshold",
    "silhouette_samples",
    "silhouette_score",
    "silhouette_scorer",
    "simplified_silhouette_score",
    "simplified_silhouette_scorer",
    "xie_beni_loss",
]
