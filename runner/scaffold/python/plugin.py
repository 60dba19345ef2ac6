"""This program serves one estimator to ccaflow."""

import numpy as np
from ccaflow_plugin import serve


class MyPLS:
    """PLS on a thresholded cross-covariance."""

    two_views_only = "MCCA"

    def __init__(self, latent_dimensions: int = 1, threshold: float = 0.0) -> None:
        self.latent_dimensions, self.threshold = latent_dimensions, threshold

    def fit(self, views: list[np.ndarray]) -> "MyPLS":
        self.means_ = [x.mean(axis=0) for x in views]
        cross = (views[0] - self.means_[0]).T @ views[1] / (len(views[0]) - 1)
        cross -= np.clip(cross, -self.threshold, self.threshold)
        if self.latent_dimensions > min(cross.shape) or not cross.any():
            raise ValueError("too little is left; lower threshold or latent_dimensions")
        u, _, vt = np.linalg.svd(cross, full_matrices=False)
        self.weights_ = [u[:, : self.latent_dimensions], vt[: self.latent_dimensions].T]
        return self

    def transform(self, views: list[np.ndarray]) -> list[np.ndarray]:
        return [(x - mean) @ w for x, mean, w in zip(views, self.means_, self.weights_, strict=True)]

    @property
    def weights(self) -> list[np.ndarray]:
        return self.weights_


if __name__ == "__main__":
    serve(MyPLS)
