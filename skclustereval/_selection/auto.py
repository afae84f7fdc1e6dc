"""The default criterion: count the clusters that valleys of density set apart."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from .._partition import Undefined
from .criterion import Criterion, Table
from .fitting import Candidate
from .sweep import Sweep
from .terrain import Terrain
from .valleys import FIRST_SPLIT, MIN_COUNT, find_boundaries


class Valleys(Criterion):
    """What ``criterion="auto"`` stands for."""

    name = "valleys"

    def check(self, sweep: Sweep) -> None:
        self._terrain, self._scouted = Terrain(sweep.rows()), -1

    def measure(self, sweep: Sweep, candidates: Sequence[Candidate]) -> dict[str, Any]:
        found = []
        for candidate in candidates:
            part = sweep.partition(candidate, sweep.rows())
            try:
                part.check_defined(compares=False)
            except Undefined as cause:
                sweep.causes.add(str(cause))
                found.append([np.nan] * 4)
                continue
            codes = part.codes[self._terrain.index]
            boundaries = find_boundaries(
                self._terrain, np.where(codes < part.k, codes, -1)
            )
            weakest = boundaries.evidence.min() if len(boundaries.evidence) else np.nan
            support = boundaries.support(part.noise_fraction)
            found.append([support, boundaries.n_tested, boundaries.n_distinct, weakest])
        names = self.name, "n_tested", "n_distinct", "weakest_valley"
        return dict(zip(names, np.transpose(found), strict=True))

    def scores(self, sweep: Sweep, table: Table) -> Table:
        """Let a candidate with surplus clusters vouch for the one without them.

        A clusterer often needs a spare cluster to get out of a bad optimum, or to
        follow an odd shape. Its distinct clusters are still the number sought.
        """
        support, tested, distinct = (
            table[key] for key in (self.name, "n_tested", "n_distinct")
        )
        scores = support - 1e-9 * (tested - distinct)  # so that an heir wins the tie
        if sweep.fitter.counts_clusters:
            for source in np.flatnonzero((distinct > 1) & (distinct < tested)):
                heirs = np.flatnonzero(tested == distinct[source])
                if len(heirs):
                    heir = heirs[support[heirs].argmax()]
                    scores[heir] = max(scores[heir], support[source])
        return {"score": scores}

    def horizon(self, sweep: Sweep, table: Table, best: int) -> int:
        if self._scouted < 0:
            self._scouted = self._scout()
        seen = max(
            table["param_value"][best], np.nanmax(table["n_distinct"]), self._scouted
        )
        return int(1.2 * seen) + 6

    def _scout(self) -> int:
        """Return how many distinct clusters quick, fine k-means partitions show.

        Fifty clusters cut in five show no valleys, so the first candidates alone would
        end the search.
        """
        terrain, most = self._terrain, 0
        for k in (16, 32, 64, 128):
            if k * 2 * MIN_COUNT > 2 * len(terrain.counts) or (k > 64 and most < 16):
                break
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model = KMeans(k, max_iter=30, random_state=0)
                codes = model.fit_predict(terrain.points, sample_weight=terrain.counts)
            evidence = find_boundaries(terrain, codes).evidence
            most = max(most, 1 + int(np.count_nonzero(evidence > 0)))
        return most

    def may_want_fewer(self, table: Table, best: int) -> bool:
        # One cluster scores 1 without being fitted.
        return table["param_value"][best] > (2 if table[self.name][best] > 1 else 1)

    def runner_up(self, table: Table, best: int) -> int | None:
        tested, scores = table["n_tested"], table["score"]
        rivals = np.flatnonzero(
            (tested != tested[best])
            & (tested == table["n_distinct"])
            & (scores > scores[best] - FIRST_SPLIT + 1e-6)
        )
        return int(rivals[scores[rivals].argmax()]) if len(rivals) else None
