"""Means of ratings that some rows may lack."""

from collections.abc import Sequence

import numpy as np

from qgbench.base.errors import QGBenchError, counted
from qgbench.metrics.metric import Array, Metric

Ratings = Sequence[float | None]  # one for each output; None where a row couldn't be rated


class RatedMetric(Metric):
    """A metric whose every output is the mean over the rows that could be rated."""

    def rated_counts(self, rows: Sequence[Ratings], reason: str) -> Array:
        """Lay out each row's ratings, then whether each exists. `reason` tells why none might."""
        values = np.array(rows, float)  # None becomes NaN
        is_rated = ~np.isnan(values)
        for key, column in zip(self.outputs, is_rated.T, strict=True):
            if not column.any():
                raise QGBenchError(f"No question could be rated for {key}. {reason}")
        return np.column_stack([np.nan_to_num(values), is_rated])

    def formula(self, sums: Array) -> dict[str, Array]:
        """Give each mean, which is NaN where no row was rated."""
        totals, rated = np.split(sums, 2, axis=-1)
        means = np.divide(totals, rated, out=np.full(totals.shape, np.nan), where=rated > 0)
        return {key: means[..., at] for at, key in enumerate(self.outputs)}

    def warnings(self, counts: Array) -> list[str]:
        _, is_rated = np.split(counts, 2, axis=-1)
        unrated = (is_rated == 0).sum(0).tolist()
        return [
            f"Left out of {key}: {counted(rows, 'row')} that couldn't be rated."
            for key, rows in zip(self.outputs, unrated, strict=True)
            if rows
        ]
