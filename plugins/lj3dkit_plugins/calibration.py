"""The curve from Hi-C frequency to distance, fitted to distances measured by FISH."""

from dataclasses import dataclass, replace

import numpy as np

import lj3dkit

FEWEST_PAIRS = 3


@dataclass(frozen=True, eq=False)
class Calibration:
    """distance = scale x frequency^-alpha between two frequencies, and level beyond them."""

    scale: float
    alpha: float
    low: float
    high: float
    explained: float  # the share of the variance of log distance that the curve explains, over all the pairs given

    def __call__(self, frequency: np.ndarray) -> np.ndarray:
        return self.scale * np.clip(frequency, self.low, self.high) ** -self.alpha


def calibrate(
    level: lj3dkit.Level, fish: lj3dkit.Measured, low: float, high: float, alpha: float | None
) -> Calibration | None:
    """Least squares in logarithms, between the quantiles `low` and `high` of the measured pairs' frequencies.

    A quantile of 0 or 1 sets no threshold. Returns None if too few pairs have both a frequency and a distance, or if
    distance does not fall with frequency.
    """
    unfolded = lj3dkit.Structure(level.bins, np.zeros((len(level.bins), 3)))
    summed, counted = (
        lj3dkit.Links.of(unfolded, replace(fish.loci, count=count)).pairs()
        for count in (fish.distance, np.ones(len(fish.distance)))
    )
    distances = summed.weighted(summed.weight / counted.weight)
    frequency = lj3dkit.weights_at(level.pairs, distances)
    x, y = frequency[frequency > 0], np.log(distances.weight[frequency > 0])
    if len(x) < FEWEST_PAIRS:
        return None
    least, most = np.quantile(x, low, method="lower"), np.quantile(x, high, method="higher")
    between = (x >= least) & (x <= most)
    log_x, log_y = np.log(x[between]), y[between]
    if alpha is None:
        if np.ptp(log_x) < 1e-6:
            return None
        alpha = -float(np.polyfit(log_x, log_y, 1)[0])
        if alpha <= 0:
            return None
    scale = float(np.exp((log_y + alpha * log_x).mean()))
    curve = Calibration(scale, alpha, least if low > 0 else 0, most if high < 1 else np.inf, np.nan)
    return replace(curve, explained=1 - np.mean((np.log(curve(x)) - y) ** 2) / y.var()) if np.ptp(y) else curve


def power_law_scans(energy: str) -> tuple[lj3dkit.Scan, ...]:
    """With FISH, the search for the two thresholds; without it, for the exponent."""
    fish = f"{energy}.fish"
    return (
        lj3dkit.Scan(f"{energy}.alpha", (0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0, 1.3, 2.0), only_without=fish),
        lj3dkit.Scan(f"{energy}.low", (0.0, 0.02, 0.05, 0.1, 0.2, 0.3), "fish_pearson", only_with=fish),
        lj3dkit.Scan(f"{energy}.high", (1.0, 0.99, 0.98, 0.95, 0.9, 0.8), "fish_pearson", only_with=fish),
    )
