package table

import (
	"fmt"
	"slices"
	"strings"
)

// Formats that Python or R reads well have no reader here. These are the calls, by extension.
var (
	pythonReaders = map[string]string{
		".h5ad": "anndata.read_h5ad(%q)", ".loom": "anndata.io.read_loom(%q)", ".zarr": "anndata.read_zarr(%q)",
		".h5mu": `mudata.read_h5mu(%q)["rna"]`,
		".h5":   `h5py.File(%q)["X"][()]`, ".hdf5": `h5py.File(%q)["X"][()]`,
		".sav": "pandas.read_spss(%q)", ".zsav": "pandas.read_spss(%q)", ".dta": "pandas.read_stata(%q)",
		".sas7bdat": "pandas.read_sas(%q)", ".xpt": "pandas.read_sas(%q)",
		".xls": "pandas.read_excel(%q)", ".xlsb": "pandas.read_excel(%q)", ".ods": "pandas.read_excel(%q)",
		".pkl": "pandas.read_pickle(%q)", ".pickle": "pandas.read_pickle(%q)", ".json": "pandas.read_json(%q)",
		".nii": "nilearn.maskers.NiftiMasker().fit_transform(%q)", ".gii": "nibabel.load(%q).agg_data()",
	}
	rReaders = map[string]string{".rds": "readRDS(%q)", ".rda": "get(load(%q))", ".rdata": "get(load(%q))"}
	archives = strings.Fields(".zip .tar .tgz .7z .bz2 .xz .zst")
)

func inPython(call, file string) string {
	return `read it with the Python client: ccaflow.init(views={"x": ` + fmt.Sprintf(call, file) + ", ...})"
}

// refuseForeign says how to bring in a file whose format has no reader. It returns nil for any other.
func refuseForeign(file, extension string) error {
	advice := "save the table as CSV, xlsx, Parquet or .npy"
	switch {
	case extension == ".h5" && strings.Contains(file, "_bc_matri"): // Cell Ranger's name for its counts.
		advice += ", or " + inPython("scanpy.read_10x_h5(%q)", file)
	case pythonReaders[extension] != "":
		advice += ", or " + inPython(pythonReaders[extension], file)
	case rReaders[extension] != "":
		advice += ", or read it with the R client: ccaflow_init(views = list(x = " + fmt.Sprintf(rReaders[extension], file) + ", ...))"
	case slices.Contains(archives, extension):
		advice = "unpack it first"
	case extension != ".numbers":
		return nil
	}
	return fmt.Errorf("%s: cannot read %s files; %s", file, extension, advice)
}
