"""
Comparing algorithms in one search
==================================

One grid varies the preprocessing and the clusterer. That is fair only if every
candidate is scored in the same space.
"""

import numpy as np
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skclustereval import ClusterScatterDisplay, NoSplit, make_cluster_scorer

# %%
# Three groups differ in six columns. A seventh, in much larger units, is pure noise.

rng = np.random.default_rng(0)
truth = rng.integers(3, size=450)
groups = 3 * np.repeat(np.eye(3), 2, axis=1)[truth] + rng.normal(size=(450, 6))
X = np.c_[groups, rng.uniform(0, 1000, 450)]

model = Pipeline([("prepare", "passthrough"), ("cluster", KMeans())])
prepare = [StandardScaler(), PCA(1), PCA(3)]
grid = [
    {
        "prepare": prepare,
        "cluster": [KMeans(n_init=5, random_state=0), AgglomerativeClustering()],
        "cluster__n_clusters": [2, 3, 4, 5],
    },
    {
        "prepare": prepare,
        "cluster": [GaussianMixture(random_state=0)],
        "cluster__n_components": [2, 3, 4, 5],
    },
]


def run(space):
    scorer = make_cluster_scorer("silhouette", space=space)
    search = GridSearchCV(model, grid, scoring=scorer, cv=NoSplit()).fit(X)
    agreement = adjusted_rand_score(truth, search.best_estimator_.fit_predict(X))
    print(*search.best_estimator_, f"score {search.best_score_:.2f}", sep=", ")
    print(f"Agreement with the true groups: {agreement:.2f}")
    return search


# %%
# The trap
# --------
# Scored in its own space, the candidate that keeps only the noise column wins.

_ = run(space="transformed")

# %%
# One fixed space
# ---------------
# Scored on the standardised columns, whatever it saw itself, a good candidate wins.

search = run(space=StandardScaler())
_ = ClusterScatterDisplay.from_estimator(search, X)
