package starter

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

const layoutRows = 24

// measured is the value of sample i in feature j, which every layout must give back.
func measured(i, j int) float64 { return math.Round(1000+400*math.Sin(float64(7*i*i+13*j*i+j))) / 100 }

var repeated = regexp.MustCompile(`(?s)\[\[(.*?)\]\]`)

// expand repeats each [[text]] for every sample. In it, {i} is the sample's number, {f} its family's, and {0} to {3} are its features. ~ ends a line.
func expand(layout string) string {
	return strings.ReplaceAll(repeated.ReplaceAllStringFunc(layout, func(text string) (all string) {
		for i := 1; i <= layoutRows; i++ {
			pairs := []string{"{i}", fmt.Sprint(i), "{f}", fmt.Sprint(i / 17), "{g}", fmt.Sprint(i / 3), "{u}", strings.Repeat("x_", i%3)}
			for j := range 4 {
				pairs = append(pairs, fmt.Sprintf("{%d}", j), fmt.Sprint(measured(i, j)))
			}
			all += strings.NewReplacer(pairs...).Replace(text[2 : len(text)-2])
		}
		return all
	}), "~", "\n") + "\n"
}

func saveText(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// saveBook takes each sheet's name, followed by its text.
func saveBook(t *testing.T, sheets ...string) string {
	t.Helper()
	book := excelize.NewFile()
	for sheet := range slices.Chunk(sheets, 2) {
		_, err := book.NewSheet(sheet[0])
		require.NoError(t, err)
		for i, line := range strings.Split(sheet[1], "\n") {
			require.NoError(t, book.SetSheetRow(sheet[0], fmt.Sprint("A", i+1), new(strings.Split(line, ","))))
		}
	}
	path := filepath.Join(t.TempDir(), "view.xlsx")
	require.NoError(t, book.SaveAs(path))
	return path
}

func otherView(t *testing.T, id string) string {
	t.Helper()
	return saveText(t, "other.csv", expand("id,p,q[[~"+id+",{1}1,{2}3]]"))
}

// requireTidy checks that a request gives the first view's numbers, with so many gaps, and returns its draft.
func requireTidy(t *testing.T, request Request, gaps int) string {
	t.Helper()
	text, err := Workflow(t.Context(), request, 1)
	require.NoError(t, err)
	s, err := survey(t.Context(), request)
	require.NoError(t, err)
	require.NoError(t, s.join(t.Context(), 1))
	require.Equal(t, []string{"A", "B", "C", "D"}, s.data.Views[0].Features, text)
	require.Equal(t, layoutRows, s.data.Train.Len(), text)
	require.NotContains(t, text, "join:")
	require.Equal(t, gaps, s.data.Missing(0), text)
	for i := range layoutRows {
		for j := range 4 {
			if got := s.data.Train.X[0].At(i, j); !math.IsNaN(got) {
				require.InDelta(t, measured(i+1, j), got, 0, text)
			}
		}
	}
	return text
}

const (
	uprightRows  = "[[~m{i},{0},{1},{2},{3}]]"
	sidewaysRows = "~A[[,{0}]]~B[[,{1}]]~C[[,{2}]]~D[[,{3}]]"
)

func TestLayoutsGiveTheTidyNumbers(t *testing.T) {
	for name, c := range map[string]struct{ layout, id, want string }{
		"descriptions":       {"code,A,B,C,D~The child,On a,On b,On c,On d" + uprightRows, "", "names: code"},
		"descriptions above": {"The child,On a,On b,On c,On d~code,A,B,C,D" + uprightRows, "", "names: code"},
		"units":              {"id,A,B,C,D~,mg,mg,,cm" + uprightRows, "", "names: id"},
		"two descriptions":   {"id,A,B,C,D~id,On a,On b,On c,On d~{id},{a},{b},{c},{d}[[~{i}07,{0},{1},{2},{3}]]", "{i}07", "names: id"},
		"survey": {
			"Start,Response,A,B,C,D~Start Date,Response ID,How a,How b,How c,How d~{s},{r},{a},{b},{c},{d}[[~2024-01-0{f} 10:{i},R_{i},{0},{1},{2},{3}]]",
			"R_{i}", "id: Response",
		},
		"panel": {
			"Trial,v2,,,,~Panel,Heart,Heart,Heart,Heart,Heart~Assay,A,B,C,D,QC~Uniprot,P1,P2,P3,P4,~,,,,,[[~m{i},{0},{1},{2},{3},Pass]]~,,,,,~LOD,1,2,1,2,~Gaps,5%,0%,1%,2%,",
			"", "exclude_samples: [LOD, Gaps]",
		},
		"numbers in the stack":  {"Protein,A,B,C,D~Dilution,20,20,0.5,20~Unit,pg,pg,pg,pg" + uprightRows, "", "names: Protein"},
		"numbers end the stack": {"Assay,A,B,C,D~Unit,pg,pg,pg,pg~LOD,0.2,0.3,0.1,0.7" + uprightRows, "", "exclude_samples: [LOD]"},
		"unlabelled numbers":    {"id,A,B,C,D~,P1,P2,P3,P4~,0.2,0.3,0.1,0.7" + uprightRows, "", "names: id"},
		"sideways, long names":  {"Tube[[,t{i}]]~Protein[[,m{i}.raw]]" + sidewaysRows, "", "names: Protein"},
		"chromosomes":           {"CHR,SNP[[,0_{i}]]~1,A[[,{0}]]~1,B[[,{1}]]~2,C[[,{2}]]~2,D[[,{3}]]", "{i}", `sample_pattern: "0_*"`},
		"sex chromosomes":       {"CHR,SNP[[,0_{i}]]~1,A[[,{0}]]~1,B[[,{1}]]~1,C[[,{2}]]~X,D[[,{3}]]", "{i}", `sample_pattern: "0_*"`},
		"split header": {
			"^HEADER~!Version,1.2~^TABLE~,,,SeqId,A,B,C,D~,,,Dilution,20,20,1,1~,,,Type,Protein,Protein,Protein,Protein~Plate,Scale,SampleId,,,,,[[~P{f},{0}7,m{i},,{0},{1},{2},{3}]]",
			"", "names: SeqId",
		},
		"levels of columns":  {"kind,x,x,y,y~name,A,B,C,D~id,,,," + uprightRows, "", "names: name"},
		"sideways, ids last": {"Tube[[,t{i}]]~Group[[,g{f}x]]~Sample[[,m{i}]]" + sidewaysRows, "", "transpose: true"},
		"sideways, ids amid": {"Group[[,g{f}x]]~Sample[[,m{i}]]~Tube[[,t{i}]]" + sidewaysRows, "", "names: Sample"},
		"total":              {"id,A,B,C,D" + uprightRows + "~Total,1,2,3,4", "", "exclude_samples: [Total]"},
		"families":           {"SNP[[,F{g}_m{i}]]" + sidewaysRows, "", `sample_pattern: "*_*"`},
		"one large family":   {"SNP[[,F{f}_m{i}]]" + sidewaysRows, "", `sample_pattern: "*_*"`},
		"numbered families":  {"SNP[[,{g}_{i}07]]" + sidewaysRows, "{i}07", `sample_pattern: "*_*"`},
		"ids with _":         {"SNP[[,F{g}_{u}m{i}]]" + sidewaysRows, "{u}m{i}", `sample_pattern: "*_*"`},
		"doubled ids with _": {"SNP[[,m_{i}_m_{i}]]" + sidewaysRows, "m_{i}", `sample_pattern: "*_*_*"`},
		"families with _":    {"SNP[[,{u}F{g}_m{i}]]" + sidewaysRows, "", `sample_pattern: "**_*"`},
		"folders":            {"gene[[,run{g}/m{i}.bam]]" + sidewaysRows, "", `sample_pattern: "*/*.bam"`},
		"parts of a total":   {"gene[[,m{i}]]~UNGROUPED[[,{0}1]]~UNGROUPED|g__a[[,{0}2]]~UNMAPPED|b[[,{0}3]]" + sidewaysRows, "", `[UNGROUPED, "UNGROUPED|*", "UNMAPPED|*"]`},
	} {
		t.Run(name, func(t *testing.T) {
			if c.id == "" {
				c.id = "m{i}"
			}
			text, other := expand(c.layout), otherView(t, c.id)
			for _, path := range []string{saveText(t, "view.csv", text), saveBook(t, "Data", text)} {
				assert.Contains(t, requireTidy(t, requestFor("", path, other), 0), c.want)
			}
		})
	}
}

func TestTidyFilesGetNoKeys(t *testing.T) {
	tidy := expand("id,A,B,C,D" + uprightRows)
	for gaps, text := range map[int]string{0: "A title\n\n" + tidy, 3: regexp.MustCompile(`\nm1,([^,]*,){3}`).ReplaceAllString(tidy, "\nm1,NA,,NA,")} {
		assert.Contains(t, requireTidy(t, requestFor("", saveText(t, "view.csv", text), otherView(t, "m{i}")), gaps), "view.csv  # features: 4")
	}
	// A last sample may well have a name of another kind.
	rename := func(text string) string { return strings.Replace(text, "m24", "pool", 1) }
	other := saveText(t, "other.csv", rename(expand("id,p,q[[~m{i},{1}1,{2}3]]")))
	assert.Contains(t, requireTidy(t, requestFor("", saveText(t, "view.csv", rename(tidy)), other), 0), "view.csv  # features: 4")
}

func TestRunNamesTheKeyForAStack(t *testing.T) {
	path := saveText(t, "view.csv", expand("code,A,B,C,D~The child,On a,On b,On c,On d"+uprightRows))
	_, err := dataset.Load(t.Context(), dataset.Spec{Views: []dataset.ViewSpec{{Name: "view", Source: table.Source{Path: path}}}}, 0, 1)
	require.ErrorContains(t, err, "`names: \"code\"`")
}

func TestRunNamesThePatternForLongerIDs(t *testing.T) {
	long := table.Source{Path: saveText(t, "view.csv", expand("SNP[[,F{g}_m{i}]]"+sidewaysRows)), Transpose: true}
	views := []dataset.ViewSpec{{Name: "long", Source: long}, {Name: "other", Source: table.Source{Path: otherView(t, "m{i}")}}}
	for range 2 {
		_, err := dataset.Load(t.Context(), dataset.Spec{Views: views}, 0, 1)
		require.ErrorContains(t, err, "`sample_pattern: \"*_*\"`")
		slices.Reverse(views)
	}
}

func TestAWideStackIsSeenWhole(t *testing.T) {
	const width = 6000
	line := func(label, cell string) string {
		return label + strings.Join(lists.Map(lists.Range(width), func(j int) string { return fmt.Sprintf(cell, j) }), "") + "\n"
	}
	text := line("Assay", ",a%d")
	for k := range 8 {
		text += line(fmt.Sprint("About ", string(rune('a'+k))), ",some words on %d")
	}
	for i := range layoutRows {
		text += line(fmt.Sprint("m", i+1), fmt.Sprintf(",%v%%d", measured(i, 0)+0.001)[:6]+"%d")
	}
	s, err := survey(t.Context(), requestFor("", saveText(t, "view.csv", text), otherView(t, "m{i}")))
	require.NoError(t, err)
	assert.Equal(t, "Assay", s.views[0].Names)
	assert.Len(t, s.views[0].Samples(), layoutRows)
}

func TestWordsAmongNumbers(t *testing.T) {
	// with puts the words into feature B of the first samples.
	with := func(layout string, words ...string) string {
		rows := lists.Map(strings.Split(expand(layout), "\n"), func(line string) []string { return strings.Split(line, ",") })
		for k, word := range words {
			if rows[0][0] == "id" {
				rows[k+1][2] = word
			} else {
				rows[2][k+1] = word
			}
		}
		return saveText(t, "view.csv", strings.Join(lists.Map(rows, func(row []string) string { return strings.Join(row, ",") }), "\n"))
	}
	other := otherView(t, "m{i}")
	for _, layout := range []string{"id,A,B,C,D" + uprightRows, "gene[[,m{i}]]" + sidewaysRows} {
		for _, c := range []struct {
			words []string
			small bool
		}{
			{[]string{"Filtered"}, false},
			{[]string{"clotted", "clotted"}, false},
			{[]string{"<LOD", ">ULOQ"}, false},
			{[]string{"<0.5", "< 0.25", "n.d."}, true},
			{slices.Repeat([]string{"BLQ"}, 21), true},
		} {
			text := requireTidy(t, requestFor("", with(layout, c.words...), other), len(c.words))
			assert.Equal(t, c.small, strings.Contains(text, "strategy: half_min"), text)
		}
		for _, words := range [][]string{{"oops"}, {"3 mg", "3 mg"}} {
			_, err := Workflow(t.Context(), requestFor("", with(layout, words...), other), 1)
			require.ErrorContains(t, err, words[0])
			require.ErrorContains(t, err, "'{path: ")
		}
	}
}

func TestSheets(t *testing.T) {
	data, other := expand("id,A,B,C,D"+uprightRows), otherView(t, "m{i}")
	readMe, limits := "About this file\nAuthor,Someone\nVersion,2\nNote,none of note", "name,low,high\nA,1,9\nB,2,8\nC,1,7\nD,3,9"
	design := expand("id,arm,site,age[[~m{i},a{f},s{f},4{g}]]")
	for _, sheets := range [][]string{
		{"Read me", readMe, "Data", data},
		{"Data", data, "Limits", limits, "Design", design, "Read me", "Only words"},
		{"Limits", limits, "Data", expand("gene[[,LFQ m{i}]]" + sidewaysRows)},
		{"Read me", readMe, "Data", expand("id,A,B,C,D~,mg,mg,g,g" + uprightRows)},
	} {
		assert.Contains(t, requireTidy(t, requestFor("", saveBook(t, sheets...), other), 0), "sheet: Data")
	}

	book := saveBook(t, "Data", data, "More", expand("id,p,q[[~m{i},{1}1,{2}3]]"), "Design", design)
	_, err := Workflow(t.Context(), requestFor("", book, other), 1)
	require.ErrorContains(t, err, ", sheet: ...}'")
	request := requestFor(book, book, book)
	request.Files[0].Sheet, request.Files[1].Sheet = "Data", "More"
	assert.Regexp(t, `(?s)Data:.*More:.*samples:.*sheet: Design`, requireTidy(t, request, 0))
}
