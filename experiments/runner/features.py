"""Features that are fitted to the training rows alone."""

from collections.abc import Callable

import numpy as np
from sklearn.decomposition import PCA

from experiments.runner.data import Part, Split


def principal_components(split: Split, count: int = 50) -> Split:
    """The leading components, scaled together to a mean variance of 1."""
    pca = PCA(min(count, *split.train.x.shape), random_state=0).fit(split.train.x)
    scale = np.sqrt(pca.explained_variance_.mean())
    return Split(*(Part((pca.transform(part.x) / scale).astype(np.float32), part.y) for part in split))


def compressed(training: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """arcsinh, which draws in the outliers. Columns are centred and scaled together; a missing value is 0."""
    unit = np.nanstd(training)
    fitted = np.arcsinh(training / unit)
    centre, scale = np.nanmean(fitted, axis=0), np.sqrt(np.nanvar(fitted, axis=0).mean())
    return lambda x: np.nan_to_num((np.arcsinh(x / unit) - centre) / scale)
