package sparse

import "github.com/ccaflow/ccaflow/sdk"

func alternatingEstimators() []sdk.Estimator { return nil }
