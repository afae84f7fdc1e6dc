"""How well is a raw table clustered, beside the recipes that people write?

    python benchmarks/tables.py --data FOLDER [--seeds N] [--output FILE]

FOLDER holds CSV files, of which those with a column "label" are used. Each cell is an
adjusted Rand index, on at most 1,200 rows.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from report import environment, publish, table
from scipy.special import logsumexp
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustereval import ClusterSearch, KSelector, TableEncoder

MOST_ROWS, BOUNDS = 1200, (2, 12)
COUNTS = range(BOUNDS[0], BOUNDS[1] + 1)


def usual_encoder(X):
    """Return the ColumnTransformer that everyone writes: scale, and one-hot encode."""
    numbers = list(X.select_dtypes("number"))
    others = [name for name in X if name not in numbers]
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(sparse_output=False, handle_unknown="ignore"), others),
    )


def latent_classes(X, seed):
    """Return the classes of the best BIC: normal numbers and independent categories."""
    numbers = X.select_dtypes("number")
    numbers = numbers.loc[:, numbers.std() > 0]
    Z = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy(float)
    others = X.select_dtypes(exclude="number").astype(str)
    flags = pd.get_dummies(others).to_numpy(float) if others.size else Z[:, :0]
    fits = []
    for k in COUNTS:
        start = KMeans(k, n_init=3, random_state=seed).fit_predict(np.c_[Z, flags])
        shares = np.eye(k)[start]
        for _ in range(30):
            sizes = shares.sum(axis=0)[:, None] + 1e-9
            means = shares.T @ Z / sizes
            variances = shares.T @ Z**2 / sizes - means**2 + 0.05
            logs = flags @ np.log((shares.T @ flags + 0.1) / (sizes + 0.2)).T
            logs -= 0.5 * (
                (Z[:, None] - means) ** 2 / variances + np.log(variances)
            ).sum(2)
            logs += np.log(sizes.T / len(Z))
            totals = logsumexp(logs, axis=1, keepdims=True)
            shares = np.exp(logs - totals)
        n_parameters = k * (1 + 2 * Z.shape[1] + flags.shape[1] - others.shape[1])
        fits.append(
            (n_parameters * np.log(len(Z)) - 2 * totals.sum(), k, logs.argmax(1))
        )
    return min(fits)[-1]


def judge(path, seed):
    warnings.simplefilter("ignore")
    X = pd.read_csv(path).sample(frac=1, random_state=seed)[:MOST_ROWS]
    y = X.pop("label")
    encoded = TableEncoder().fit(X)
    Z = encoded.transform(X)
    found = {
        "``ClusterSearch``, 2 to 12": ClusterSearch(
            cluster_range=BOUNDS, random_state=seed
        ).fit_predict(Z),
        "``ClusterSearch``, no range": ClusterSearch(random_state=seed).fit_predict(Z),
        "``KSelector``, 2 to 12": KSelector(
            cluster_range=BOUNDS, random_state=seed
        ).fit_predict(Z),
    }
    # The other methods are spared the identifiers, which an analyst would drop.
    X = X.loc[:, encoded.summary_["kind"] != "identifier"]
    gower = ClusterSearch(metric="gower", cluster_range=BOUNDS, random_state=seed)
    found["Gower's distance, 2 to 12"] = gower.fit_predict(X)
    Z = usual_encoder(X).fit_transform(X)
    fits = {
        k: KMeans(k, n_init=10, random_state=seed).fit_predict(Z)
        for k in {*COUNTS, y.nunique()}
    }
    found["The usual recipe"] = max(
        (fits[k] for k in COUNTS), key=lambda labels: silhouette_score(Z, labels)
    )
    found["Latent classes, BIC"] = latent_classes(X, seed)
    found["k-means, given k"] = fits[y.nunique()]
    return {name: adjusted_rand_score(y, labels) for name, labels in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", required=True, help="the folder of CSV files")
    parser.add_argument("--seeds", type=int, default=3, help="runs to average")
    parser.add_argument("--output", help="write the table to this file")
    args = parser.parse_args()
    heads = {p: pd.read_csv(p, nrows=1) for p in sorted(Path(args.data).glob("*.csv"))}
    paths = [p for p, head in heads.items() if "label" in head and "text" not in head]
    runs = [(path, seed) for path in paths for seed in range(args.seeds)]
    found = Parallel(n_jobs=-1)(delayed(judge)(*run) for run in runs)
    scores = (
        pd.DataFrame(found, [path.stem for path, _ in runs]).groupby(level=0).mean()
    )
    rows = [["Mean", *scores.mean().map("{:.3f}".format)]]
    rows += scores.map("{:.2f}".format).reset_index().to_numpy().tolist()
    publish([table(["Table", *scores], rows), environment()], args.output)


if __name__ == "__main__":
    main()
