package sniff

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/table"
)

// tabbed makes a file of lines that are set off by | and have commas between their cells.
func tabbed(text string) string {
	return strings.NewReplacer(",", "\t", "|", "\n").Replace(text) + "\n"
}

func TestToolsLayoutsGiveTheCleanResult(t *testing.T) {
	const want = "[s1 s2 s3] [a b c] [90 5 7 70 8 1 80 0 4]"
	for name, c := range map[string]struct {
		text   string
		source table.Source
	}{
		"GCT":             {text: "#1.2|3,3|Name,Description,s1,s2,s3|a,one,90,70,80|b,na,5,8,0|c,three,7,1,4"},
		"series matrix":   {text: `!Series_title,"a "b" c"||!Sample_age,3,4,5|!begin|"ID_REF","s1","s2","s3"|"a",90,70,80|"b",5,8,0|"c",7,1,4|!end`},
		"OTU table":       {text: "# Constructed from biom file|#OTU ID,s1,s2,s3,taxonomy|a,90,70,80,k__A; p__B|b,5,8,0,k__A|c,7,1,4,k__C"},
		"marked header":   {text: "#version 4|#clade,s1,s2,s3|a,90,70,80|b,5,8,0|c,7,1,4"},
		"row of types":    {text: "#NAME,s1,s2,s3|a,90,70,80|#CLASS:diet,x,y,x|b,5,8,0|c,7,1,4"},
		"counter first":   {text: ",gene,s1,s2,s3|0,a,90,70,80|1,b,5,8,0|2,c,7,1,4"},
		"counter second":  {text: "gene,index,s1,s2,s3|a,1,90,70,80|b,2,5,8,0|c,3,7,1,4"},
		"flags, no value": {text: "gene,Checked,s1,s2,s3,Note|a,True,90,70,80,|b,False,5,8,0,|c,True,7,1,4,"},
		"names last":      {text: "s1,s2,s3,gene|90,70,80,a|5,8,0,b|7,1,4,c"},
		"units":           {"gene,Length,s1,s2,s3|,bp,,-,|a,9,90,70,80|b,8,5,8,0|c,7,7,1,4", table.Source{ExcludeSamples: []string{"length"}}},
		"BED": {
			"#chr,start,end,gene_id,s1,s2,s3|1,10,20,a,90,70,80|1,30,40,b,5,8,0|1,50,60,c,7,1,4",
			table.Source{ExcludeSamples: []string{"start", "end"}},
		},
		"read counts": {
			"# Program|Geneid,Chr,Start,Length,x/s1.bam,x/s2.bam,x/s3.bam|a,1,1;5,9,90,70,80|b,X,7,8,5,8,0|c,2,9,7,7,1,4",
			table.Source{SamplePattern: "x/*.bam"},
		},
		"protein groups": {
			"Protein IDs,Gene names,Score,Int s1,LFQ s1,LFQ s2,LFQ qc,LFQ s3|P1,a,1.5,3,90,70,bad,80|P2,b,2.5,3,5,8,1,0|P3,c,3.5,3,7,1,1,4",
			table.Source{ID: "Gene names", SamplePattern: "LFQ *", ExcludeSamples: []string{"qc"}},
		},
	} {
		c.source.Transpose = true
		require.Equal(t, want, describe(t, tabbed(c.text), c.source), name)
	}
}

func TestUprightLayouts(t *testing.T) {
	const want = "[s1 s2] [a] [1.5 2]"
	for _, c := range []struct {
		text   string
		source table.Source
		want   string
	}{
		{"sample-id,a|#q2:types,numeric|s1,1.5|s2,2", table.Source{}, want},
		{"#SampleID,a|#q2:types,numeric|#A study|s1,1.5|s2,2", table.Source{}, want},
		{"id,a|#units,mg|s1,1.5|! redone|s2,2", table.Source{}, want},
		{"#group,x,y|sample,400,410|s1,1,2|s2,3,4", table.Source{}, "[s1 s2] [400 410] [1 2 3 4]"},
		{"X,mouse,a|1,s1,1.5|2,s2,2", table.Source{}, want},
		{"Obs,mouse,a|1,s1,1.5|2,s2,2", table.Source{}, want},
		{"rowid,mouse,a|1,s1,1.5|2,s2,2", table.Source{}, want},
		{"id,S. No.,a|s1,1,1.5|s2,2,2", table.Source{}, want},
		{"level_0,index,id,a|0,3,s1,1.5|1,8,s2,2", table.Source{}, want},
		{"id,Unnamed: 0,a|s1,7,1.5|s2,3,2", table.Source{}, want},
		{"index,id,a|0,s1,1.5|1,s2,2", table.Source{Columns: []string{"*"}}, want},
		{"index,id,a|0,s1,1.5|1,s2,2", table.Source{Columns: []string{"index", "a"}}, "[s1 s2] [index a] [0 1.5 1 2]"},
		{"id,X,Y|s1,5,1|s2,3,2", table.Source{}, "[s1 s2] [X Y] [5 1 3 2]"},
		{"id,a,index|s1,1.5,1|s2,2,2", table.Source{}, "[s1 s2] [a index] [1.5 1 2 2]"},
		{"X,a|101,1.5|105,2", table.Source{}, "[101 105] [a] [1.5 2]"},
		{"id,a|s1,1.5|qc1,high|s2,2|Total,inf", table.Source{ExcludeSamples: []string{"qc*", "Total"}}, want},
		{"id,a|sub-s1,1.5|pool,3|sub-s2,2", table.Source{SamplePattern: "sub-*"}, want},
		{"eid,a|11,1.5|12,9|13,2", table.Source{ExcludeSamples: []string{"12"}}, "[11 13] [a] [1.5 2]"},
		{"a,b|True,FALSE|false,TRUE", table.Source{}, "[] [a b] [1 0 0 1]"},
		{"id,a,a,a.1|s1,1,2,3", table.Source{}, "[s1] [a a.2 a.1] [1 2 3]"},
		{"id,a,a,b|s1,1,2,3", table.Source{Exclude: []string{"a"}}, "[s1] [b] [3]"},
		{"id,a,a,b|s1,1,2,3", table.Source{Exclude: []string{"a.1"}}, "[s1] [a b] [1 3]"},
	} {
		require.Equal(t, c.want, describe(t, tabbed(c.text), c.source), c.text)
	}
	labels, err := read(t, tabbed("#SampleID,site,ill|#q2:types,categorical,categorical|#1,gut,True|s2,skin,False"), table.Source{}, Want{Frame: true})
	require.NoError(t, err)
	site, ill := labels.Frame.Columns[0], labels.Frame.Columns[1]
	require.Equal(t, "[#1 s2] [site ill] [gut skin] [] [True False] []", fmt.Sprint(labels.IDs, labels.Names, site.Text, site.Numbers, ill.Text, ill.Numbers))
}

func TestWhatIsSetAsideOrRepeatedIsNamed(t *testing.T) {
	text := tabbed("gene,about,s1,s2|A,x,1,2|B,y,3,4|A,z,5,6")
	got, err := read(t, text, table.Source{Transpose: true}, Want{})
	require.NoError(t, err)
	require.Equal(t, []string{"A", "B", "A.1"}, got.Names)
	require.Contains(t, got.Notes[0], "set aside: about")
	require.Contains(t, got.Warnings[0], "several lines: A;")

	got, err = read(t, text, table.Source{Transpose: true}, Want{Features: []string{"A.1", "A"}})
	require.NoError(t, err)
	require.Equal(t, []float64{5, 1, 6, 2}, got.Values)

	got, err = read(t, tabbed("index,id,a|0,s1,1.5|1,s2,2"), table.Source{}, Want{})
	require.NoError(t, err)
	require.Contains(t, got.Notes[0], `"index" counts the rows`)
}

func TestAnnotationsAreNoSamples(t *testing.T) {
	const counts, levels = "|a,%,12,30,7,19|b,%,40,22,51,33|c,%,9,14,3,25", "|a,%,1.2,0.3,-0.7,1.9|b,%,0.4,2.2,5.1,-3.3|c,%,0.9,1.4,0.3,2.5"
	for _, c := range []struct{ headings, body, first, want string }{
		{"Entrez_Gene_Id,s1,s2,s3,s4", levels, "5123 88410 907", "Entrez_Gene_Id"},
		{"Unique peptides,ann,bob,cy,di", counts, "12 9 30", "Unique peptides"},
		{"ann,bob,txLength,cy,di", counts, "12 9 30", "txLength"},
		{"Chr,s1,s2,s3,s4", counts, "1 X 2", "Chr"},
		{"Sites,s1,s2,s3,s4", counts, "12 9 30", "Sites"},
		{"NCBI,ann,bob,cy,di", levels, "5 8 9", "NCBI"},
		{"N50,s1,s2,s3,s4", counts, "51230 88410 9070", "N50"},
		{"s0,s1,s2,s3,log2FC", counts, "12 9 30", "log2FC"},

		{"s0,s1,s2,s3,s4", counts, "1200 9000 3000", ""},
		{"101,102,205,207,300", counts, "12 9 30", ""},
		{"Control,t1,t2,t3,t4", counts, "12 9 30", ""},
		{"HELA,A549,MCF7,K562,JURKAT", counts, "12 9 30", ""},
		{"Count A,Count B,Count C,Count D,Count E", counts, "12 9 30", ""},
		{"TCGA-BP-4160,TCGA-MZ-A5BI,TCGA-CM-6161,TCGA-GC-A3I6,TCGA-AF-2687", counts, "12 9 30", ""},
		{"ann,bob,cy,di,ed", levels, "0 1 2", ""},
	} {
		text := "gene," + c.headings + c.body
		for cell := range strings.FieldsSeq(c.first) {
			text = strings.Replace(text, "%", cell, 1)
		}
		_, err := read(t, tabbed(text), table.Source{Transpose: true}, Want{})
		if c.want == "" {
			require.NoError(t, err, c.headings)
			continue
		}
		found, ok := errors.AsType[*Doubt](err)
		require.True(t, ok, "%s: %v", c.headings, err)
		require.Equal(t, "exclude_samples", found.Key)
		require.Equal(t, []string{c.want}, found.Values)

		got, err := read(t, tabbed(text), table.Source{Transpose: true, ExcludeSamples: found.Values}, Want{})
		require.NoError(t, err)
		require.Equal(t, 4, got.Len())
		if c.want != "Chr" {
			got, err = read(t, tabbed(text), table.Source{Transpose: true, SamplePattern: "*"}, Want{})
			require.NoError(t, err)
			require.Contains(t, got.IDs, c.want)
		}
	}
}

func TestLongTablesAreCalledLong(t *testing.T) {
	const long = "sample,gene,value|s1,a,1.5|s1,b,2|s2,a,3|s2,b,4.5"
	for _, c := range []struct {
		text   string
		source table.Source
		long   bool
	}{
		{long, table.Source{}, true},
		{long, table.Source{Transpose: true}, true},
		{long, table.Source{Exclude: []string{"gene"}}, true},
		{",gene,id,unit,value|0,a,11,mg,1.5|1,b,11,mg,2|2,a,12,mg,3|3,b,12,mg,4.5", table.Source{}, true},
		{"sample,mz,value|s1,400.5,1.5|s1,410.5,2|s2,400.5,3|s2,410.5,4.5", table.Source{}, true},
		{"id,diet,sex,value|s1,a,f,1.5|s2,a,m,2|s3,b,f,3|s4,b,m,4.5", table.Source{}, false},
	} {
		_, err := read(t, tabbed(c.text), c.source, Want{})
		long := IsDoubtOn(err, "long")
		require.Equal(t, c.long, long, "%s: %v", c.text, err)
	}
}

func TestErrorsOnSamples(t *testing.T) {
	const sideways = "gene,,about,s1,s2|a,,x,1,2|b,,y,3,low"
	for _, c := range []struct {
		text   string
		source table.Source
		want   string
	}{
		{sideways, table.Source{Transpose: true}, "line 3 (\"b\"), column 5 (\"s2\"): \"low\" is not a number; mend the cell, or leave out the column with `exclude_samples`"},
		{sideways, table.Source{Transpose: true, Exclude: []string{"about"}}, "list it under `exclude_samples`"},
		{sideways, table.Source{Transpose: true, Columns: []string{"z"}}, `no line "z"`},
		{sideways, table.Source{Transpose: true, ExcludeSamples: []string{"abuot"}}, `did you mean "about"`},
		{sideways, table.Source{Transpose: true, SamplePattern: "LFQ *"}, "`sample_pattern`: no id matches"},
		{"gene,s1,s2|a,1,2|b,3,4|Total,4,6", table.Source{Transpose: true}, `line 4, "Total", looks like a summary`},
		{clean, table.Source{SamplePattern: "s"}, "needs a *"},
		{"id,a|s1,1", table.Source{ExcludeSamples: []string{"s*"}}, "leaves no sample"},
		{"a|1.5|2", table.Source{ExcludeSamples: []string{"s1"}}, "has no ids"},
	} {
		require.Contains(t, describe(t, tabbed(c.text), c.source), c.want)
	}
}

func TestSeveralColumnsForEachSampleNeedAPattern(t *testing.T) {
	for headings, want := range map[string]string{
		"Intensity a,Intensity b,LFQ intensity a,LFQ intensity b": `one of "Intensity *", "LFQ intensity *"`,
		"KO_1_TPM,KO_1_count,WT_1_TPM,WT_1_count":                 `one of "*_TPM", "*_count"`,
		"tumor 1,normal 1,tumor 2,normal 2":                       "[tumor 1 normal 1 tumor 2 normal 2]",
		"TPM s1,TPM s2,TPM s3,TPM s4":                             "[TPM s1 TPM s2 TPM s3 TPM s4]",
	} {
		require.Contains(t, describe(t, tabbed("gene,"+headings+"|x,1,2,3,4|y,5,6,7,8"), table.Source{Transpose: true}), want)
	}
}
