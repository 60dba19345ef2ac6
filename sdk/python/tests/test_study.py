import json
import os
import pickle
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import anndata
import ccaflow
import mudata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from ccaflow._program import find
from pandas.testing import assert_frame_equal
from scipy import sparse


def flow_of(views, step=None, **data):
    model = {"type": "fit", "estimator": "rCCA", "params": {"c": 0.1, "latent_dimensions": 2}, **(step or {})}
    return {"version": 1, "data": {"study": {"views": views, **data}}, "steps": {"model": model}}


def fit(views, step=None, **data):
    return ccaflow.run(flow_of(views, step, **data), quiet=True)["model"]


def test_a_draft_gives_the_command_lines_results(frames, capsys):
    study = ccaflow.run(ccaflow.init(frames))
    assert "running" in capsys.readouterr().err
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index_label="id")
    Path("files.yaml").write_bytes(subprocess.check_output([find(), "init", "rna.csv", "protein.csv"]))
    subprocess.run([find(), "run", "files.yaml", "--no-cache"], check=True)
    for name in ("model", "test"):
        assert "result.json" in study[name].files
        for file, content in study[name].files.items():
            assert content == Path("results/files", name, file).read_bytes(), file
    assert study["test"].result["p_values"][0] < 0.05
    assert ccaflow.run("files.yaml")["test"].status == "cached"
    assert study["summary"]._repr_html_().startswith("<iframe")
    assert study["summary"]._repr_html_().count("<") == 2


KINDS = {
    "pandas": lambda f: f,
    "by columns": lambda f: pd.DataFrame({name: f[name].astype("Float64") for name in f}),
    "polars": lambda f: pl.DataFrame({"id": list(f.index), **{name: f[name].to_numpy() for name in f}}),
    "anndata": lambda f: anndata.AnnData(f),
    "turned": lambda f: {"path": f.T, "transpose": True},
    "shuffled, with notes": lambda f: {"path": f.assign(note="x").sample(frac=1, random_state=0), "exclude": "note"},
    "id column": lambda f: f.reset_index(names="id"),
    "index and id column": lambda f: f.assign(id=f.index),
    "index that kept its column": lambda f: f.assign(mouse=f.index).set_index("mouse", drop=False),
    "turned, with notes": lambda f: {"path": f.T.assign(note="x"), "transpose": True},
    "halves": lambda f: [f.iloc[:, :5], f.iloc[:, 5:]],
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_table_is_the_same_data(frames, kind):
    expected = fit(frames)
    got = fit({**frames, "protein": KINDS[kind](frames["protein"])})
    assert got.status == "cached"
    assert_frame_equal(got.table("weights_protein"), expected.table("weights_protein"), check_exact=True)


@pytest.mark.parametrize(
    "form", [np.asfortranarray, sparse.coo_array, lambda x: np.repeat(x, 2, axis=1)[:, ::2], lambda x: x.astype(">f8")]
)
def test_arrays_pair_by_position(arrays, form):
    expected = fit({"a": arrays[0], "b": arrays[1]})
    assert fit({"a": form(arrays[0]), "b": arrays[1]}).result == expected.result


def test_each_kind_of_sparse_table_is_the_same_data(frames):
    protein = frames["protein"] = frames["protein"].clip(lower=0)
    expected = fit(frames).table("weights_protein")
    names = {"obs": protein[[]], "var": protein.T[[]]}
    kinds = [anndata.AnnData(form(protein), **names) for form in (sparse.csr_matrix, sparse.csc_array)]
    steps = [fit({**frames, "protein": kind}) for kind in [*kinds, protein.astype(pd.SparseDtype(float, 0))]]
    assert [step.status for step in steps[1:]] == ["cached", "cached"]
    assert_frame_equal(steps[0].table("weights_protein"), expected, rtol=1e-10)


def test_a_sparse_matrix_stays_sparse():
    # Dense, it would take 80 GB.
    rng = np.random.default_rng(0)
    rows, width = 20_000, 500_000
    counts = sparse.csr_array((np.ones(5 * rows), rng.integers(width, size=5 * rows), np.arange(rows + 1) * 5))
    flow = flow_of({"rna": counts, "protein": rng.normal(size=(rows, 3))}, {"input": "few"})
    flow["steps"]["few"] = {"type": "preprocess", "ops": [{"top_variance": 20}]}
    with pytest.warns(ccaflow.CcaflowWarning, match="constant"):
        assert len(ccaflow.run(flow, no_cache=True)["model"].table("weights_rna")) == 20


def test_a_mudata_is_a_data_set(frames):
    data = mudata.MuData({name: anndata.AnnData(frame) for name, frame in frames.items()})
    data.obs["group"] = ["a", "b"] * 30
    flow = flow_of({}, {"outcome": "group"})
    flow["data"]["study"] = data
    expected = fit(frames, {"outcome": "group"}, samples=anndata.AnnData(obs=data.obs[["group"]]))
    assert ccaflow.run(flow)["model"].result == expected.result
    drafted = ccaflow.init(data)["data"]["study"]
    assert drafted["views"]["rna"] is data["rna"]
    assert "samples" in drafted


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([f"{i:03}" for i in range(60)]),
        pd.Index(["NA", "=1+1", 'a "b", c', "Zoë 😀", *(f"s{i}" for i in range(56))]),
        pd.RangeIndex(60),
        pd.RangeIndex(1, 61),
        pd.Index(np.arange(60)[::-1] * 3),
        pd.Index(np.arange(60) + 2**60, name="barcode"),
        pd.MultiIndex.from_product([range(30), ["pre", "post"]]),
    ],
)
def test_ids_survive(arrays, index):
    a, b = (pd.DataFrame(x, index=index).add_prefix(name) for x, name in zip(arrays, "ab", strict=False))
    expected = fit({"a": arrays[0], "b": arrays[1]}).table("scores_b").to_numpy()
    for other in (b, b.sample(frac=1, random_state=0)):
        scores = fit({"a": a, "b": other}).table("scores_b")
        assert list(scores.index) == list(index)
        np.testing.assert_array_equal(scores, expected)


def test_frames_that_lost_different_rows_are_joined_by_index(frames):
    a, b = (frame.reset_index(drop=True) for frame in frames.values())
    expected = fit({"a": a[1:-1], "b": b[1:-1]})
    with pytest.warns(ccaflow.CcaflowWarning):
        shifted = fit({"a": a[1:], "b": b[:-1]}, join="inner")
    assert_frame_equal(shifted.table("scores_b"), expected.table("scores_b"))


def test_numbers_may_name_features_in_rows(frames):
    turned = frames["rna"].T.reset_index(drop=True).assign(entrez=range(101, 115))
    model = fit({**frames, "rna": {"path": turned, "transpose": True, "id": "entrez"}})
    assert list(model.table("weights_rna").index) == [str(number) for number in turned["entrez"]]


def test_a_views_name_is_free(frames):
    views = {"params": frames["rna"], "samples": anndata.AnnData(frames["protein"])}
    assert fit(views).table("scores_samples").equals(fit(frames).table("scores_protein"))


def test_booleans_are_0_and_1_and_come_back(frames):
    ill = (frames["rna"]["rna0"] > 0).rename("ill")
    model = fit(frames, {"outcome": "ill", "cv": 3}, samples=ill)
    assert model.table("cv_predictions")["truth"].equals(ill)
    as_numbers = ill.astype(int).to_frame().assign(id=ill.index)
    in_polars = pl.DataFrame({"id": list(ill.index), "ill": ill.to_numpy()})
    for samples in (as_numbers, in_polars):
        assert fit(frames, {"outcome": "ill", "cv": 3}, samples=samples).result == model.result
    assert len(fit(frames, samples=ill, where={"ill": True}).table("scores_rna")) == ill.sum()


def test_dates_are_labels_and_durations_days(frames):
    seen = pd.Series(pd.date_range("2020-01-01", periods=60), frames["rna"].index)
    samples = pd.DataFrame({"seen": seen, "waited": seen - seen.min()})
    first = seen.iloc[:20]
    forms = (first, set(first), list(first.dt.date), list(first.dt.strftime("%Y-%m-%d")))
    for where in [*({"seen": form} for form in forms), {"waited": {"max": 19}}]:
        assert list(fit(frames, samples=samples, where=where).table("scores_rna").index) == list(first.index)


def test_permutations_may_be_a_frame(frames):
    table = np.random.default_rng(0).permuted(np.tile(np.arange(60), (30, 1)), axis=1).T
    flow = flow_of(frames)
    flow["steps"]["array"] = {"type": "permtest", "input": "model", "permutations": table}
    flow["steps"]["frame"] = {"type": "permtest", "input": "model", "permutations": pd.DataFrame(table)}
    study = ccaflow.run(flow)
    assert study["frame"].result == study["array"].result
    flow["data"]["study"]["views"] = {name: frame.reset_index(drop=True)[::-1] for name, frame in frames.items()}
    with pytest.raises(ccaflow.MistakeError, match="in the first view's order"):
        ccaflow.run(flow)


@pytest.mark.parametrize("names", [["größe", "-x", "007", "β 😀"], [0, 1, 2, 3]])
def test_feature_names_survive(frames, names):
    views = {"rna": frames["rna"].iloc[:, :4].set_axis(names, axis=1), "protéine": frames["protein"]}
    model = fit(views)
    assert list(model.table("weights_rna").index) == names
    assert list(ccaflow.load(model).predict({"protéine": views["protéine"]}, target="rna").columns) == names


@pytest.mark.parametrize("levels", [[3, 1, 2], ["007", "NA", "é"]])
def test_factors_stay_labels(frames, levels):
    group = pd.Categorical(levels * 20, categories=levels)
    model = fit(frames, {"outcome": "group", "cv": 3}, samples=pd.DataFrame({"group": group}, frames["rna"].index))
    predictions = model.table("cv_predictions")
    assert predictions["truth"].array.equals(group)
    assert ccaflow.load(model).predict(frames)["prediction"].dtype == group.dtype
    assert "balanced_accuracy" in model.result["cv_metrics"]


def test_missing_values_are_gaps(frames):
    rna = frames["rna"].astype({"rna0": "Float64", "rna1": object})
    rna.iloc[0, 0], rna.iloc[1, 1], rna.iloc[2, 2] = pd.NA, None, np.nan
    site = pd.Series([None, "NA", *["x", "NA"] * 29], rna.index)
    flow = flow_of({**frames, "rna": rna}, {"input": "filled"}, samples=site.to_frame("site"))
    flow["data"]["study"]["where"] = {"site": {"present": True}}
    flow["steps"]["filled"] = {"type": "preprocess", "ops": ["impute"], "export": True}
    known = rna.iloc[1:].astype(float)
    assert_frame_equal(ccaflow.run(flow)["filled"].table("rna"), known.fillna(known.mean()), check_names=False)


def test_parameters_may_be_numpys(frames):
    search = {
        "type": "search",
        "params": {"latent_dimensions": np.int64(1)},
        "param_grid": {"c": np.logspace(-7, 0, 3)},
    }
    assert list(fit(frames, search).table("cv_results")["param_c"]) == list(np.logspace(-7, 0, 3))


def test_mistakes_have_the_programs_message(frames):
    with pytest.raises(ccaflow.MistakeError, match='^step "model": unknown estimator "rCA"'):
        fit(frames, {"estimator": "rCA"})
    with pytest.raises(ccaflow.MistakeError, match=r'^data set "study": rna\.ccatable.*note'):
        fit({**frames, "rna": frames["rna"].assign(note="x")})
    with pytest.raises(ccaflow.MistakeError, match="unknown flag: --job"):
        ccaflow.run(flow_of(frames), job=2)
    Path("bad.yaml").write_text("version: 1\nseeds: 3\n")
    with pytest.raises(ccaflow.MistakeError, match="bad.yaml:2:1: unknown key") as caught:
        ccaflow.run("bad.yaml")
    assert pickle.loads(pickle.dumps(caught.value)).mistakes[-1].line == 2


def test_a_failed_step_raises_and_keeps_the_others(frames):
    flow = flow_of(frames)
    flow["steps"]["empty"] = {"type": "fit", "estimator": "PLS", "params": {"latent_dimensions": 12}, "cv": 2}
    flow["data"]["study"]["views"] = {name: frame.iloc[:16] for name, frame in frames.items()}
    with pytest.raises(ccaflow.StepError, match='step "empty"') as caught:
        ccaflow.run(flow)
    assert caught.value.study["model"].status == "ran"


def test_warnings_point_at_the_caller(frames):
    with pytest.warns(ccaflow.CcaflowWarning, match="constant") as caught:
        fit({**frames, "rna": frames["rna"].assign(flat=1.0)})
    assert caught[0].filename == __file__


def test_a_saved_study_repeats_on_the_command_line(frames):
    frames["protein"].to_csv("protein.csv", index_label="id")
    study = ccaflow.run(flow_of({"rna": frames["rna"], "protein": "protein.csv"}))
    saved = study.save("paper")
    assert "rna: rna.ccatable\n      protein: ../protein.csv" in saved.read_text()
    repeated = json.loads(subprocess.check_output([find(), "run", "--json", saved]))
    assert repeated["steps"]["model"]["result"] == study["model"].result
    assert study.save("paper") == saved
    frames["rna"].iloc[0, 0] = 5
    with pytest.raises(ccaflow.CcaflowError, match="changed"):
        study.save("paper")


def test_a_study_is_saved_from_another_folder(frames, monkeypatch):
    frames["protein"].to_csv("protein.csv", index_label="id")
    study = ccaflow.run(flow_of({"rna": frames["rna"], "protein": "protein.csv"}))
    Path("later").mkdir()
    monkeypatch.chdir("later")
    assert "protein: ../../protein.csv" in study.save("paper").read_text()


def test_a_path_may_start_at_home(frames, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    frames["protein"].to_csv("protein.csv", index_label="id")
    assert fit({**frames, "protein": "~/protein.csv"}).result == fit(frames).result


def test_a_saved_model_scores_new_rows(frames):
    model = ccaflow.run(flow_of(frames), out="out")["model"]
    scores = ccaflow.load("out/model/model.ccaflow").transform({"rna": frames["rna"].iloc[5:30, ::-1]})
    assert_frame_equal(scores["rna"], model.table("scores_rna").iloc[5:30], rtol=1e-12)


PLUGIN = """
from ccaflow_plugin import serve
from sklearn.cross_decomposition import PLSCanonical

serve(PLSCanonical)
"""


@pytest.mark.skipif(not find_spec("ccaflow_plugin"), reason="the plugins' package is installed apart")
def test_a_plugins_model_scores_new_rows(frames):
    Path("plugin.py").write_text(PLUGIN)
    flow = flow_of(frames, {"estimator": "PLSCanonical", "params": {}})
    flow["plugins"] = {"sk": {"command": [sys.executable, "plugin.py"]}}
    model = ccaflow.run(flow)["model"]
    assert_frame_equal(ccaflow.load(model).transform(frames)["rna"], model.table("scores_rna"), rtol=1e-12)


LONG_RUN = """
import numpy as np, ccaflow
rng = np.random.default_rng(0)
views = {name: rng.normal(size=(300, 9)) for name in "ab"}
model = {"type": "fit", "estimator": "TreeCCA"}
test = {"type": "permtest", "input": "model", "n_permutations": 9999}
ccaflow.run({"version": 1, "data": {"study": {"views": views}}, "steps": {"model": model, "test": test}})
"""


def children(pid):
    found = [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return found + [grandchild for child in found for grandchild in children(child)]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_an_interrupt_leaves_no_process_and_no_file(temporary):
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        [sys.executable, "-c", LONG_RUN], stderr=subprocess.PIPE, text=True, env=environment
    ) as python:
        assert any(line.startswith("model: done") for line in python.stderr)
        started = children(python.pid)
        private = next(temporary.glob("ccaflow-*/a.ccatable")).parent.stat().st_mode
        python.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in python.stderr.read()
    assert private & 0o077 == 0
    assert len(started) >= 2
    assert not [pid for pid in started if Path(f"/proc/{pid}").exists()]
