import inspect
import pickle

import numpy as np
import pytest
from ccaflow import estimators
from ccaflow.estimators import CCA, DIABLO, GAMCCA, GFA, GRCCA, MCCA, PMDCCA, PartialCCA, TreeCCA
from sklearn.base import clone

SPARSE = {
    "ElasticNetCCA": {"alpha": 0.1, "l1_ratio": 0.5},
    "MultiTaskElasticNetCCA": {"alpha": 0.1, "l1_ratio": 0.5},
    "OrthogonalMatchingPursuitCCA": {"n_nonzero_coefs": 5},
    "PMDCCA": {"tau": 0.5, "random_state": 0},
    "ADMMCCA": {"tau": 0.1, "random_state": 0},
    "IPLSCCA": {"alpha": 0.01, "l1_ratio": 1.0, "random_state": 0},
    "WaijenborgCCA": {"alpha": 0.01, "l1_ratio": 0.5, "random_state": 0},
    "ParkhomenkoCCA": {"tau": 0.1, "random_state": 0},
    "SpanCCA": {"span": 10, "random_state": 0},
    "SAR": {"random_state": 0},
}


def correlations(a, b):
    return np.corrcoef(a.T, b.T)[: a.shape[1], a.shape[1] :]


@pytest.mark.parametrize("name", SPARSE)
def test_sparse_estimators_score_by_their_weights(arrays, name):
    views = arrays[:2]
    model = getattr(estimators, name)(latent_dimensions=2, **SPARSE[name]).fit(views)
    for x, weights, scores in zip(views, model.weights_, model.transform(views), strict=True):
        np.testing.assert_allclose(scores, (x - x.mean(axis=0)) @ weights, atol=1e-10)


@pytest.mark.parametrize("name", sorted(set(estimators.__all__) - set(SPARSE) - {"Estimator", "NotFittedError"}))
def test_every_other_estimator_finds_the_link(arrays, name):
    needs = {"DIABLO": {"y": arrays[2][:, 0] > 0}, "PartialCCA": {"partials": arrays[2][:, 0]}}.get(name, {})
    a, b = getattr(estimators, name)().fit_transform(arrays[:2], **needs)
    assert correlations(a, b)[0, 0] > 0.5


def test_cca_is_the_textbooks(arrays):
    bases = [np.linalg.qr(x - x.mean(axis=0))[0] for x in arrays[:2]]
    expected = np.linalg.svd(bases[0].T @ bases[1], compute_uv=False)[:3]
    np.testing.assert_allclose(CCA(3).fit(arrays[:2]).score(arrays[:2]), expected, rtol=1e-10)


def test_statistics_are_those_of_the_rows_given(arrays):
    model = MCCA(latent_dimensions=2, c=[0.1, 0.2, 0.3]).fit([x[:40] for x in arrays])
    later = [x[40:] for x in arrays]
    scores = model.transform(later)
    pairs = np.array([[np.diag(correlations(a, b)) for b in scores] for a in scores])
    np.testing.assert_allclose(model.pairwise_correlations(later), pairs)
    np.testing.assert_allclose(model.score(later), pairs[np.triu_indices(3, 1)].mean(axis=0))
    np.testing.assert_allclose(model.get_factor_loadings(later)[1], correlations(later[1], scores[1]))


def test_curves_add_up_to_the_scores(arrays):
    views = [x[:, :3] for x in arrays[:2]]
    model = GAMCCA(latent_dimensions=1).fit(views)
    curves = sum(model.shape_function(view=0, feature=j, x=views[0][:, j]) for j in range(3))
    np.testing.assert_allclose(curves, model.transform(views)[0], atol=1e-10)
    assert model.shape_function(1, 0, np.linspace(-1, 1, 2500)).shape == (2500, 1)
    with pytest.raises(NotImplementedError):
        _ = model.weights


@pytest.mark.parametrize("backend", ["xgboost", "lightgbm"])
def test_trees_name_the_feature_that_matters(backend):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 200, 4))
    b[:, 0] = a[:, 2]
    booster = TreeCCA(latent_dimensions=1, n_estimators=50, backend=backend).fit([a, b]).boosters_[0][0]
    gains = booster.get_score(importance_type="gain")
    assert max(gains, key=gains.get) == "f2"
    assert booster.feature_importance(importance_type="gain").argmax() == 2


def test_outcomes_confounds_and_groups(arrays):
    views, third = arrays[:2], arrays[2]
    y = np.where(views[0][:, 0] > 0, 7, 3)
    assert (DIABLO(latent_dimensions=2).fit(views, y).predict(views) == y).mean() > 0.7
    scores = PartialCCA().fit_transform(views, partials=third[:, :2])
    np.testing.assert_allclose(correlations(scores[0], third[:, :2]), 0, atol=1e-10)
    groups = [np.arange(x.shape[1]) % 2 for x in views]
    weights = GRCCA(c=0.999999).fit(views, feature_groups=groups).weights[0]
    assert np.ptp(weights[::2]) < 1e-3 * abs(weights).max()


def test_a_sample_may_lack_a_view(arrays):
    arrays[0][3] = np.nan
    scores = GFA().fit_transform(arrays[:2])
    assert np.flatnonzero(np.isnan(scores[0])).tolist() == [3]
    assert not np.isnan(scores[1]).any()


def test_frames_must_be_aligned(frames):
    rna, protein = frames.values()
    model = CCA().fit([rna, protein])
    np.testing.assert_array_equal(model.score([rna, protein]), model.score([rna.to_numpy(), protein.to_numpy()]))
    of_arrays = CCA().fit([rna.to_numpy(), protein.to_numpy()])
    np.testing.assert_array_equal(of_arrays.score([rna, protein]), model.score([rna, protein]))
    with pytest.raises(ValueError, match="indexes differ"):
        model.fit([rna, protein[::-1]])
    with pytest.raises(ValueError, match="indexes differ"):
        DIABLO().fit([rna, protein], (rna["rna0"] > 0)[::-1])
    with pytest.raises(ValueError, match="indexes differ"):
        PartialCCA().fit([rna.iloc[:, 1:], protein], partials=rna[["rna0"]][::-1])


def test_scikit_learns_conventions(arrays):
    model = PMDCCA(latent_dimensions=2, tau=[0.5, 0.6]).fit(arrays[:2])
    copy = clone(model)
    assert repr(copy) == "PMDCCA(latent_dimensions=2, tau=[0.5, 0.6])"
    assert not hasattr(copy, "weights")
    assert copy.set_params(tau=0.3).get_params()["tau"] == 0.3
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).score(arrays[:2]), model.score(arrays[:2]))
    with pytest.raises(ValueError, match="tau"):
        copy.set_params(tau=7).fit(arrays[:2])
    with pytest.raises(TypeError, match="taus"):
        PMDCCA(taus=1)


def test_help_comes_from_the_declarations():
    assert inspect.signature(PMDCCA).parameters["max_iter"].default == 500
    assert "Witten" in PMDCCA.__doc__
    with pytest.raises(AttributeError, match="PMDCCA"):
        _ = estimators.SCCA_PMD
