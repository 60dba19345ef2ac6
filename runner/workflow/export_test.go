package workflow

// The tests that load whole workflows need the step types, and so stand outside this package.

const (
	MaxFileBytes = maxFileBytes
	MaxSteps     = maxSteps
	MaxViews     = maxViews
)

var ErrInternal = errInternal

// Declared returns the search without the keys that went into its strategy.
func (search *Search) Declared() Search {
	declared := *search
	declared.written = strategyKeys{}
	return declared
}
