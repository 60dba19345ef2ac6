package sniff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/table"
)

// This file holds all the usual names of things, from which guesses are made.

var (
	idSuffix  = regexp.MustCompile(`(?i:(^|[ _.-])id)$|[a-z]I[Dd]$`)
	indexName = regexp.MustCompile(`^(|Unnamed: 0|\.\.\.1)$`) // As pandas and readr name a column that had no name.
	idNames   = map[string]bool{"id": true, "sampleid": true, "sample id": true, "sample_id": true}
)

// isIDName is true of names such as id, sample_id and recordId.
func isIDName(name string) bool { return idSuffix.MatchString(name) || idNames[table.Fold(name)] }

var (
	// madeUpName is what pandas, readr and Arrow call an index that had no name.
	madeUpName = regexp.MustCompile(`^(Unnamed: \d+(\.\d+)*|Unnamed\.\.\d+(\.\d+)*|\.\.\.\d+|level_0|__index_level_\d+__)$`)
	// counterName may also be a feature's.
	counterName = regexp.MustCompile(`^(X(\.\d+)?|#|(?i:index|idx|counter|(row|obs|line|serial)[ _.]?(|n|no|nr|num|number|id|index|names?)\.?|(s[lr]?[ _.]+)?(no|nr)\.?)|)$`)
)

// isSummary is true of the names that people give to a closing row of totals.
func isSummary(name string) bool {
	return slices.Contains([]string{"total", "totals", "grand total", "sum", "mean", "average"}, strings.TrimSuffix(table.Fold(name), ":"))
}

// annotationWords name what is known of a feature, and seldom a sample.
var annotationWords = strings.Fields(`id ids entrez entrezid entrezgene geneid gene genes taxid locus probe index rank
	chr chrom chromosome start end stop pos position coordinate bp cm strand length len width size gc maf af
	peptide peptides psm psms spectra proteins coverage mass mw kda weight mz rt retention charge intensity ibaq
	score pep confidence quality qual count counts number total sum mean average avg median sd stdev variance
	value pval pvalue qval qvalue padj fdr fc logfc fold lfc stat expr mzmed rtmed npeaks exons tss efflen gweight`)

// sampleWords name samples that stand beside a numbered series.
var sampleWords = strings.Fields(`control ctrl ctl ref reference pool pooled blank qc standard mock input
	normal tumor tumour wt wildtype ko vehicle dmso untreated baseline parental sample`)

// measureWords say what was measured of a sample, unlike "tumor" or "day", which make another sample.
var measureWords = strings.Fields(`intensity lfq ibaq maxlfq abundance abundances area signal ratio quantity
	peptides razor unique sequence coverage ms spectral count counts reads tpm fpkm rpkm cpm
	raw norm normalized normalised scaled total expected avg beta detection pval pvalue value stderr`)

// These lead only to the keys of a [Proposal], which the user gets to see.
var (
	describesSamples = regexp.MustCompile(`(?i)^(design|samples|participants|sample.?(info|sheet)|meta.?data|pheno.?data|col.?data|labels|covariates|confound(er)?s)$`)
	// namesFeatures and namesSamples match the heading of a first column.
	namesFeatures = regexp.MustCompile(`(?i)gene|symbol|ensembl|transcript|probe|id_ref|protein|peptide|mirna|metabolite|compound|otu|asv|taxon|feature|cpg|snp`)
	namesSamples  = regexp.MustCompile(`(?i)^(id|eid|iid)$|sample|subject|participant|patient|donor|animal|mouse|cell|barcode`)
	// subjectNames matches the whole name of a column of subjects or families, and so not patient_age.
	subjectNames = regexp.MustCompile(`(?i)^(host[ ._-]?)?(subject|subj|participant|patient|donor|individual|person|animal|mouse|infant|family|fam|household|litter)[ ._-]?(id|name|code|no|nr|number)?$|^fid$`)
	// namesEvidence matches a set of columns that says how well the samples were measured.
	namesEvidence = regexp.MustCompile(`(?i)p.?val|q.?val|detection|stderr|beads|peptides|coverage|ms.ms|spectral|identification|variability`)
	// leftoverNames are the lines in which HTSeq, STAR and HUMAnN count the reads that fit no feature.
	leftoverNames = regexp.MustCompile(`^(__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|N_(unmapped|multimapping|noFeature|ambiguous)|UNMAPPED|UNINTEGRATED|UNGROUPED|READS_UNMAPPED)$`)
	// A design's column has one of these words in its name.
	designWords = regexp.MustCompile(`^(label|class|group|condition|treatment|dose|time|timepoint|batch|plate|site|scanner|sex|gender|age|diagnosis|status|` +
		`phenotype|genotype|diet|cohort|visit|replicate|animal|subject|patient|family)$`)
	// pedigreeNames are those of PLINK's first columns. IID holds the samples' ids.
	pedigreeNames = regexp.MustCompile(`^#?(FID|PAT|MAT|SEX|PHENOTYPE|PHENO1)$`)
	wordBreak     = regexp.MustCompile(`[^\pL]+`)
)

// These match words among numbers. Any other word must recur to pass for a gap.
var (
	smallAmount = regexp.MustCompile(`(?i)^[<≤]|^(below|under|less)\b|^(b?l?lo[dq]|b[dq]l|blq|n\.? ?d\.?|not detect\w*|non.?detect\w*|undetect\w*|traces?|-inf)$|\s<$`)
	largeAmount = regexp.MustCompile(`(?i)^[>≥]|^(above|over|greater)\b|^([au]lo[dq]|alq|saturated|\+?inf)$|\s>$`)
	noAmount    = regexp.MustCompile(`(?i)^#.*[!?]$|^(not?[ _]\pL+|filtered|failed|unknown|undetermined|excluded|invalid|refused)$`)
)

func isKnownGap(word string) bool {
	return smallAmount.MatchString(word) || largeAmount.MatchString(word) || noAmount.MatchString(word)
}

func mentionsDesign(name string) bool {
	return slices.ContainsFunc(wordBreak.Split(strings.ToLower(name), -1), designWords.MatchString)
}
