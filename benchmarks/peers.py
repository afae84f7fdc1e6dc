"""The same work as other libraries, or a user's own loop, would do it."""

import matplotlib.pyplot as plt
import numpy as np
from ds_utils import unsupervised as ds
from genieclust import cluster_validity
from hdbscan.validity import validity_index
from scipy.spatial.distance import euclidean
from sklearn import clone, metrics
from yellowbrick.cluster import KElbowVisualizer, SilhouetteVisualizer

dbcv = validity_index
genie_silhouette = cluster_validity.silhouette_index
genie_calinski_harabasz = cluster_validity.calinski_harabasz_index


def genie_dunn(X, y):
    return cluster_validity.generalised_dunn_index(X, y, lowercase_d=1, uppercase_d=1)


def genie_davies_bouldin(X, y):
    return -cluster_validity.negated_davies_bouldin_index(X, y)


def magnitude_bars(X, model):
    ax = ds.plot_cluster_magnitude(X, model.labels_, model.cluster_centers_, euclidean)
    return sum(bar.get_height() for bar in ax.patches)


def magnitude_cardinality(X, model):
    ds.plot_magnitude_vs_cardinality(
        X, model.labels_, model.cluster_centers_, euclidean
    )


def cardinality_bars(X, model):
    ds.plot_cluster_cardinality(model.labels_)


def silhouette_plot(X, model):
    plot = SilhouetteVisualizer(
        model, ax=plt.subplots()[1], is_fitted=True, colors=["b", "g"], force_model=True
    )
    return plot.fit(X).silhouette_score_


def elbow_plot(X, model, ks):
    ax = plt.subplots()[1]
    KElbowVisualizer(
        clone(model), ax=ax, k=list(ks), timings=False, force_model=True
    ).fit(X)


def loop(X, model, ks, score=metrics.silhouette_score):
    scores = [
        score(X, clone(model).set_params(n_clusters=k).fit_predict(X)) for k in ks
    ]
    return ks[np.argmax(scores)]
