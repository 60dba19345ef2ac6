"""This program serves one operation to ccaflow."""

import numpy as np
from ccaflow_plugin import serve


class MyClip:
    """Clip each feature to the range of most training rows."""

    operation = True
    words = "clipped at training quantiles"

    def __init__(self, share: float = 0.05) -> None:
        self.share = share

    def fit(self, X: np.ndarray) -> "MyClip":
        self.lower_, self.upper_ = np.quantile(X, [self.share, 1 - self.share], axis=0)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip(X, self.lower_, self.upper_))

    def get_feature_names_out(self, features: np.ndarray) -> np.ndarray:
        """Without this, the columns that come out would be numbered."""
        return features


if __name__ == "__main__":
    serve(MyClip)
