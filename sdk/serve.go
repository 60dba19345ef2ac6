package sdk

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/ccaflow/ccaflow/sdk/internal/inputs"
	"github.com/ccaflow/ccaflow/sdk/internal/lifeline"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Serve is the whole main function of a plugin. It answers the runner until the
// run ends. Nothing may be printed to standard output before it is called;
// what estimators print goes to the runner's debug log.
func Serve(family Family) {
	lifeline.Watch()
	// Inputs are mapped, so the heap is tiny and would be collected every few
	// fits. These untouched bytes space the collections out.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	if file, err := os.Create(os.Getenv(wire.ProfileVariable)); err == nil {
		_ = pprof.StartCPUProfile(file) // It fails only if the author is profiling already.
	}
	stderr := os.Stderr
	s := &server{
		family:        family,
		restoreOutput: sync.OnceFunc(func() { os.Stdout, os.Stderr = stderr, stderr }),
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: wire.Handshake,
		Plugins:         wire.Plugins(s),
		GRPCServer:      wire.NewServer,
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr, DisableTime: true}),
	})
}

type server struct {
	wire.UnimplementedPluginServer
	family Family
	store  inputs.Store
	// restoreOutput undoes go-plugin's sending of output through gRPC, which
	// loses the last words of a plugin that crashes.
	restoreOutput func()
}

func (s *server) estimator(name string) (Estimator, error) {
	s.restoreOutput()
	for _, e := range s.family.Estimators {
		if e.Spec().Name == name {
			return e, nil
		}
	}
	return nil, fmt.Errorf("it has no estimator %q", name)
}

func (s *server) Describe(context.Context, *wire.DescribeRequest) (*wire.Family, error) {
	s.restoreOutput()
	identity, err := ownHash()
	if err != nil {
		return nil, err
	}
	family := &wire.Family{Name: s.family.Name, Identity: identity}
	for _, e := range s.family.Estimators {
		spec, err := encodeSpec(e.Spec())
		if err != nil {
			return nil, err
		}
		family.Estimators = append(family.Estimators, spec)
	}
	for _, op := range s.family.Operations {
		spec := op.Spec()
		params, err := encodeParams(spec.Name, spec.Params)
		if err != nil {
			return nil, err
		}
		family.Operations = append(family.Operations, &wire.OperationSpec{
			Name: spec.Name, Summary: spec.Summary, Citation: spec.Citation, Words: spec.Words, Params: params, Gaps: string(spec.Gaps),
		})
	}
	return family, nil
}

// ownHash covers a program that its command does not name, as under go run or a wrapper script.
func ownHash() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(path)
	return fmt.Sprintf("%x", sha256.Sum256(program)), err
}

func encodeSpec(s Spec) (*wire.Spec, error) {
	params, err := encodeParams(s.Name, s.Params)
	return &wire.Spec{
		Name: s.Name, Title: s.Title, Summary: s.Summary, Citation: s.Citation, Params: params, TwoViewsOnly: s.TwoViewsOnly,
		Linear: s.Linear, Sparse: s.Sparse, PrepareUses: s.PrepareUses, Solves: s.Solves, AlwaysCenters: s.AlwaysCenters, Ridge: s.Ridge,
		TakesOutcome: s.TakesOutcome, TakesAnnotations: s.TakesAnnotations, TakesGaps: s.TakesGaps, MayBeLinear: s.MayBeLinear,
	}, err
}

func encodeParams(owner string, params []Param) (encoded []*wire.Param, _ error) {
	for _, p := range params {
		value, err := encodeDefault(p)
		if err != nil {
			return nil, fmt.Errorf("the default of %s's %s %w", owner, p.Name, err)
		}
		encoded = append(encoded, &wire.Param{
			Name: p.Name, Title: p.Title, Type: string(p.Type), Help: p.Help, DefaultValue: value,
			DefaultsToSeed: p.DefaultsToSeed, Required: p.Required, PerView: p.PerView, PerDimension: p.PerDimension, Choices: p.Choices,
			Min: p.Range.Min, Max: p.Range.Max, OpenMin: p.Range.OpenMin, OpenMax: p.Range.OpenMax, Basis: string(p.Basis),
		})
	}
	return encoded, nil
}

func encodeDefault(p Param) (*wire.Value, error) {
	if p.Default == nil {
		return &wire.Value{}, nil
	}
	value, err := p.Check(p.Default)
	if err != nil {
		return nil, err
	}
	return wire.EncodeValue[PerView](value)
}

func (s *server) Release(_ context.Context, req *wire.ReleaseRequest) (*wire.ReleaseReply, error) {
	if req.Path == "" {
		pprof.StopCPUProfile()
	}
	s.store.Release(req.Path)
	return &wire.ReleaseReply{}, nil
}
