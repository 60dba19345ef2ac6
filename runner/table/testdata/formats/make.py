"""Writes one small table in every format, as NumPy, SciPy, pandas and polars do. Run it in this folder."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import scipy.io
import scipy.sparse

x = np.array([[1.5, 0, 2], [0, 0, 3], [4, -5, 0], [0, 6, 0]])
ids = ["007", "s2", "é3", "s4"]
features = ["a", "β", "c"]
names = {"ids": np.array(ids), "features": np.array(features)}
cells = {"subjects": np.array(ids, dtype=object), "regions": np.array(features, dtype=object)}
Path("ids.txt").write_text("\n".join(ids) + "\n")
Path("features.txt").write_text("\n".join(features) + "\n")

frame = pd.DataFrame(x, index=pd.Index(ids, name="id"), columns=features)
frame.to_csv("x.csv")
frame.to_feather("lz4.feather", chunksize=3)
frame.reset_index().astype({"id": "category", "c": "Int16", "a": "float32"}).to_feather(
    "plain.feather", compression="uncompressed"
)
pl.from_pandas(frame.reset_index()).write_ipc("polars.arrow", compression="zstd")
design = {
    "id": ids,
    "site": pd.Categorical(["Zürich", None, "b", "b"]),
    "age": pd.array([1, 2, None, 4]),
    "ok": [True, False, True, True],
}
pd.DataFrame(design).assign(day=pd.to_datetime(["2024-03-01"] * 4)).to_feather("design.feather")

np.save("x.npy", x)
np.savez("stored.npz", x=x, **names)
np.savez_compressed("deflated.npz", x=np.asfortranarray(x, dtype=">f4"), other=x, **names)
for kind in ["csr", "csc", "coo"]:
    scipy.sparse.save_npz(f"{kind}.npz", scipy.sparse.coo_array(x).asformat(kind))
scipy.sparse.save_npz("sideways.npz", scipy.sparse.csr_matrix(x.T))

scipy.io.savemat("dense.mat", {"x": x, **cells})
scipy.io.savemat("sparse.mat", {"x": scipy.sparse.csc_array(x), **cells}, do_compression=True)
scipy.io.savemat(
    "struct.mat", {"study": {"x": x.T, "n": 4, "who": np.array(ids), "what": cells["regions"]}}, do_compression=True
)

scipy.io.mmwrite("array.mtx", x)
scipy.io.mmwrite("x.mtx", scipy.sparse.coo_array(x))
Path("tenx").mkdir(exist_ok=True)
counts = io.BytesIO()
scipy.io.mmwrite(counts, scipy.sparse.coo_array(np.vstack([x.T, np.ones(4)])))
rows = [f"{name}\tSYMBOL\tGene Expression\n" for name in features] + ["CD3\tCD3\tAntibody Capture\n"]
for name, content in [
    ("matrix.mtx", counts.getvalue()),
    ("features.tsv", "".join(rows).encode()),
    ("barcodes.tsv", "\n".join(ids).encode()),
]:
    Path(f"tenx/{name}.gz").write_bytes(gzip.compress(content, mtime=0))

cube = np.array([[[np.inf, a, b], [a, np.inf, c], [b, c, np.inf]] for a, b, c in x])
np.save("cube.npy", cube)
np.save("even.npy", np.moveaxis(cube[:3], 0, 2))
scipy.io.savemat("cube.mat", {"fc": np.moveaxis(cube, 0, 2), **cells})
