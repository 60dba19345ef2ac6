// Package catalog lists the estimators and operations that a workflow may name, and the
// programs that serve them.
package catalog

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ccaflow/ccaflow/sdk"
)

// Plugin says how to start a program that serves estimators.
type Plugin struct {
	Name    string
	Command []string `key:"command" required:"true" help:"the program and its arguments, relative to the workflow"`
	SHA256  string   `key:"sha256" help:"refuse to start a program or script with another hash"`
	Env     []string `key:"env" help:"names of environment variables to pass on"`
	Sources []string `key:"sources" help:"further files, folders or globs on which its results depend"`
	Timeout string   `key:"timeout" help:"the longest that one fit may take, in seconds or as in 10m"`
	// Dir is where it runs.
	Dir string
}

// FitLimit is the Timeout, or 0 for none.
func (p *Plugin) FitLimit() time.Duration {
	limit, err := time.ParseDuration(p.Timeout)
	if err != nil {
		limit, _ = time.ParseDuration(p.Timeout + "s")
	}
	return limit
}

// Check refuses a timeout that is no time.
func (p *Plugin) Check() error {
	if p.Timeout != "" && p.FitLimit() <= 0 {
		return fmt.Errorf("timeout must be a time such as 30s or 10m, not %q", p.Timeout)
	}
	return nil
}

// ErrChanged keeps new code from being cached under the old code's keys.
var ErrChanged = errors.New("it has loaded new or edited code; run again")

// Family is a plugin whose estimators are known.
type Family struct {
	Plugin
	// Serial is set if each process takes one call at a time.
	Serial bool
	// CheckFiles, if not nil, reports code that changed since Identity was taken.
	// Reported is then what each process must give as its own identity.
	CheckFiles func() error
	Reported   string
	// Identity changes whenever the program's code does.
	Identity   func() (string, error)
	Specs      []sdk.Spec
	Operations []sdk.OperationSpec
}

// ThirdPartyIdentity is "" for a built-in family, whose models every later build applies alike.
func (f *Family) ThirdPartyIdentity() string {
	if f.CheckFiles == nil {
		return ""
	}
	identity, _ := f.Identity() // Opening the plugin has taken it.
	return identity
}

// Estimator is one entry of a family.
type Estimator struct {
	sdk.Spec
	Family *Family
}

// Identity is what stands for the estimator in a cache key: its name and its plugin's code.
func (e *Estimator) Identity() any {
	code, _ := e.Family.Identity() // Binding has checked it.
	return []string{e.FullName(), code}
}

// Catalog is a list of families.
type Catalog []*Family

// Estimators returns every estimator, family by family.
func (c Catalog) Estimators() []*Estimator {
	var all []*Estimator
	for _, family := range c {
		for _, spec := range family.Specs {
			all = append(all, &Estimator{Spec: spec, Family: family})
		}
	}
	return all
}

// Matches returns the estimators that "Name" or "family/Name" can mean, in any letter case.
func (c Catalog) Matches(name string) (found []*Estimator) {
	for _, e := range c.Estimators() {
		if strings.EqualFold(name, e.Name) || strings.EqualFold(name, e.FullName()) {
			found = append(found, e)
		}
	}
	return found
}

// FullName is the name that settles a clash.
func (e *Estimator) FullName() string { return e.Family.Name + "/" + e.Name }

// Find returns the one match of a name.
func (c Catalog) Find(name string) (*Estimator, error) {
	switch found := c.Matches(name); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("several families have an estimator %q; write %s or %s", name, found[0].FullName(), found[1].FullName())
	}
	return nil, fmt.Errorf("unknown estimator %q; %s", name, c.hint(name))
}
