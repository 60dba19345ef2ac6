// Package ccaflow holds the source of the SDKs, so that the program alone can start a plugin.
package ccaflow

import "embed"

// SDK has the folder sdk. The patterns keep out whatever building or testing leaves there.
//
//go:embed sdk/*.go sdk/conformance/*.go sdk/internal/*/*.go sdk/wire/*.go sdk/wire/plugin.proto
//go:embed sdk/numeric/*.go sdk/numeric/internal/kernel/*.go sdk/numeric/internal/kernel/*.[hs]
//go:embed sdk/python/src/ccaflow_plugin/*.py sdk/python/src/ccaflow_plugin/py.typed sdk/python/src/ccaflow_plugin/plugin.binpb
var SDK embed.FS
