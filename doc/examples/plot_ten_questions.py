"""
Ten questions on handwritten digits
===================================

The search cannot know whether you want the ten digits, or each way of writing them.
Ten answers to "are these two of one kind?" tell it.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

from skclustereval import ClusterSearch

X, digit = load_digits(return_X_y=True)
search = ClusterSearch(random_state=0).fit(X)
agreement = adjusted_rand_score(digit, search.labels_)
print(f"Before: {search.n_clusters_} clusters, adjusted Rand index {agreement:.2f}")

# %%
# Ask and tell
# ------------
# The true digits stand in for a person who looks at each pair.

figure, axes = plt.subplots(2, 10, figsize=(10, 2.6), layout="constrained")
for column in axes.T:
    (pair,) = search.ask()
    is_same = digit[pair[0]] == digit[pair[1]]
    if is_same:
        search.tell(same=[pair])
    else:
        search.tell(different=[pair])

    column[0].set_title("same" if is_same else "different", fontsize=10)
    for ax, row in zip(column, pair, strict=True):
        ax.imshow(X[row].reshape(8, 8), cmap="gray_r")
        ax.set_axis_off()

agreement = adjusted_rand_score(digit, search.labels_)
print(f"After: {search.n_clusters_} clusters, adjusted Rand index {agreement:.2f}")
