package dataset

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func annotated(t *testing.T, rows string) (*Dataset, error) {
	t.Helper()
	spec := specOf(t, "id,TP53,MYC,egfr s1,1,2,3 s2,2,1,5 s3,4,4,1 s4,0,3,2", "id,u s1,1 s2,5 s3,2 s4,7", "")
	spec.Annotations = []ViewSpec{{Name: "x", Source: source(t, "genes", rows)}}
	return Load(t.Context(), spec, 0, 1)
}

func TestAnnotationsAreMatchedByName(t *testing.T) {
	for name, rows := range map[string]string{
		"in order":         "gene,set,size TP53,a,1 MYC,b,2 egfr,a,3",
		"among others":     "id,set,size egfr,a,3 KRAS,c,9 MYC,b,2 TP53,a,1",
		"in another case":  "gene,set,size tp53,a,1 Myc,b,2 EGFR,a,3",
		"in both cases":    "gene,set,size TP53,a,1 MYC,b,2 EGFR,z,9 egfr,a,3",
		"repeated":         "gene,set,size TP53,a,1 MYC,b,2 egfr,a,3 MYC,b,2",
		"after another id": "id,set,symbol,size E1,a,TP53,1 E2,b,MYC,2 E3,a,egfr,3",
	} {
		d, err := annotated(t, rows)
		require.NoError(t, err, name)
		columns := d.Views[0].Annotations.Columns
		require.Len(t, columns, 2, name)
		require.Equal(t, "[a b a] [1 2 3]", fmt.Sprint(columns[0].Text, columns[1].Numbers), name)
		require.Empty(t, d.Warnings, name)
	}
}

func TestAFeatureWithoutARowHasMissingAnnotations(t *testing.T) {
	d, err := annotated(t, "gene,size TP53,1 egfr,3")
	require.NoError(t, err)
	require.Equal(t, "[1 NaN 3]", fmt.Sprint(d.Views[0].Annotations.Columns[0].Numbers))
	require.Contains(t, d.Warnings[0], "missing: MYC")
}

func TestUnsoundAnnotationsAreRefused(t *testing.T) {
	_, err := annotated(t, "gene,set TP53,a MYC,b egfr,a MYC,c")
	require.ErrorContains(t, err, `"MYC" has two different rows (line 3 and line 5)`)
	_, err = annotated(t, "TP53,a MYC,b egfr,a")
	require.ErrorContains(t, err, `taken for a header, but names the feature "TP53"`)
	_, err = annotated(t, "gene,set A,a B,b")
	require.ErrorContains(t, err, "names none of the features")
}
