package workflow

// Limits lie far above real use. They keep a runaway file from taking the
// machine's time or memory. Limits on single keys are in their tags.
const (
	maxFileBytes = 4 << 20
	maxDepth     = 32
	// maxValues and maxTextBytes apply once aliases are expanded, and maxValues again to the variants of steps.
	maxValues    = 1_000_000
	maxTextBytes = 16 << 20
	maxDataSets  = 1000
	maxSteps     = 1000
	maxViews     = 100
	// maxNameBytes leaves room for prefixes in a 255-byte file name.
	maxNameBytes = 128
	// maxLabelBytes is for one value of a matrix in a name.
	maxLabelBytes = 48
	maxProblems   = 200
)
