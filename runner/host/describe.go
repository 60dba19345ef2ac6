package host

import (
	"context"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Declaration is what a program says of itself.
type Declaration struct {
	Name, Identity string
	Serial         bool
	Specs          []sdk.Spec
	Operations     []sdk.OperationSpec
}

// Describe asks a family's program for its declaration.
func (h *Host) Describe(ctx context.Context, family *catalog.Family) (d Declaration, err error) {
	err = h.call(ctx, family, func(p *process) error {
		reply, err := p.client.Describe(ctx, &wire.DescribeRequest{})
		if err != nil {
			return p.broken(ctx, err)
		}
		d = Declaration{Name: reply.Name, Identity: reply.Identity, Serial: reply.Serial}
		for _, spec := range reply.Estimators {
			d.Specs = append(d.Specs, decodeSpec(spec))
		}
		for _, op := range reply.Operations {
			d.Operations = append(d.Operations, sdk.OperationSpec{
				Name: op.Name, Summary: op.Summary, Citation: op.Citation, Words: op.Words, Params: decodeParams(op.Params), Gaps: sdk.Gaps(op.Gaps),
			})
		}
		return nil
	})
	return d, err
}

func decodeSpec(s *wire.Spec) sdk.Spec {
	return sdk.Spec{
		Name: s.Name, Title: s.Title, Summary: s.Summary, Citation: s.Citation, Params: decodeParams(s.Params), TwoViewsOnly: s.TwoViewsOnly,
		Linear: s.Linear, Sparse: s.Sparse, PrepareUses: s.PrepareUses, Solves: s.Solves, AlwaysCenters: s.AlwaysCenters, Ridge: s.Ridge,
		TakesOutcome: s.TakesOutcome, TakesAnnotations: s.TakesAnnotations, TakesGaps: s.TakesGaps && !s.Solves, MayBeLinear: s.MayBeLinear,
	}
}

func decodeParams(sent []*wire.Param) (params []sdk.Param) {
	for _, p := range sent {
		params = append(params, sdk.Param{
			Name: p.Name, Title: p.Title, Type: sdk.Type(p.Type), Help: p.Help, Default: wire.DecodeValue[sdk.PerView](p.DefaultValue),
			DefaultsToSeed: p.DefaultsToSeed, Required: p.Required, PerView: p.PerView, PerDimension: p.PerDimension, Choices: p.Choices,
			Basis: sdk.Basis(p.Basis),
			Range: sdk.Range{Min: p.Min, Max: p.Max, OpenMin: p.OpenMin, OpenMax: p.OpenMax},
		})
	}
	return params
}
