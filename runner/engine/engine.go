// Package engine chooses the route by which an estimator is fitted.
package engine

import (
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/engine/moments"
	"github.com/ccaflow/ccaflow/runner/engine/rows"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/host"
)

// On returns the engines of a host. The choice depends on the estimator alone, which is part of every cache key.
func On(plugins *host.Host) fit.Engines {
	return func(e *catalog.Estimator) fit.Engine {
		if e.Solves && !e.TakesOutcome {
			// Below that, keeping the parts' books costs more than it saves.
			return moments.Engine{Host: plugins, PoolFrom: 100_000}
		}
		return rows.Engine{Host: plugins}
	}
}
