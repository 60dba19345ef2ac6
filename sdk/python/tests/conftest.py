"""The client's tests. They take the installed package, or else CCAFLOW_PROGRAM and PYTHONPATH."""

import tempfile

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Each test has its own current folder, and must leave no temporary file."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.chdir(tmp_path)
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(60, 2))
    return [shared @ rng.normal(size=(2, width)) + rng.normal(size=(60, width)) for width in (14, 12, 11)]


@pytest.fixture
def frames(arrays):
    ids = [f"{i:03}" for i in range(60)]
    return {
        name: pd.DataFrame(x, index=ids, columns=[f"{name}{j}" for j in range(x.shape[1])])
        for name, x in zip(("rna", "protein"), arrays, strict=False)
    }
