"""A certificate from a drawn look holds for traffic like its pool. Are these items unlike it?"""

from collections.abc import Sequence

import numpy as np

_PERCENTILES = np.linspace(0, 1, 41)


def percentiles(values: Sequence[float]) -> list[float]:
    return [float(own) for own in np.quantile(values, _PERCENTILES, method="inverted_cdf")]
