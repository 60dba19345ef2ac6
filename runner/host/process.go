package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

const (
	startTimeout = time.Minute
	// stopTimeout bounds the wait for a killed process, which a hung disk can hold up.
	stopTimeout = 700 * time.Millisecond
)

// process is one run of a family's program.
type process struct {
	family *catalog.Family
	log    zerolog.Logger
	output *output
	child  *child

	// alive ends when the process does, and kill ends it.
	alive context.Context
	kill  context.CancelFunc

	// ready is closed once client or startErr is set.
	ready    chan struct{}
	client   wire.PluginClient
	startErr error
	// gone is closed once nothing is left of the process.
	gone chan struct{}
}

func startProcess(family *catalog.Family, env []string, sockets string, log zerolog.Logger) *process {
	log = log.With().Str("plugin", family.Name).Logger()
	p := &process{
		family: family, log: log, output: &output{log: log},
		ready: make(chan struct{}), gone: make(chan struct{}),
	}
	p.alive, p.kill = context.WithCancel(context.Background())
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  wire.Handshake,
		Plugins:          wire.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions:  wire.DialOptions(),
		SkipHostEnv:      true,
		StartTimeout:     startTimeout,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: sockets},
		// Windows has a loopback port in place of a socket in a private folder.
		AutoMTLS:   runtime.GOOS == "windows",
		Logger:     hclog.NewNullLogger(),
		SyncStdout: p.output,
		SyncStderr: p.output,
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, _ string) (runner.Runner, error) {
			if len(family.Command) == 0 {
				return nil, errors.New("its command is empty")
			}
			if family.CheckFiles != nil {
				if err := family.CheckFiles(); err != nil {
					return nil, err
				}
			}
			p.child = newChild(p.alive, p.kill, family.Command, append(env, template.Env...), p.output)
			p.child.cmd.Dir = family.Dir
			return p.child, nil
		},
	})
	go func() {
		if err := p.connect(client); err != nil {
			p.kill()
			p.startErr = p.explainStart(err)
		}
		close(p.ready)
		<-p.alive.Done()
		if p.child != nil {
			<-p.child.exited
		}
		client.Kill() // frees the connection and the socket's folder
		close(p.gone)
	}()
	return p
}

func (p *process) connect(client *plugin.Client) error {
	conn, err := client.Client()
	if err != nil {
		return err
	}
	service, err := conn.Dispense(wire.PluginName)
	if err != nil {
		return err
	}
	p.client = service.(wire.PluginClient)
	if p.family.CheckFiles == nil {
		return nil
	}
	own, err := p.client.Describe(p.alive, &wire.DescribeRequest{})
	if err == nil && own.Identity != p.family.Reported {
		err = catalog.ErrChanged
	}
	return err
}

// explainStart replaces go-plugin's messages, which guess at several causes.
func (p *process) explainStart(err error) error {
	if p.child == nil || p.child.cmd.Process == nil || errors.Is(err, catalog.ErrChanged) {
		return fmt.Errorf("cannot start plugin %q: %w", p.family.Name, err)
	}
	<-p.child.exited
	p.log.Debug().Err(err).Msg("no handshake")
	line := strings.TrimSpace(string(p.child.greeting.line))
	fields := strings.Split(line, "|")
	switch {
	case line == "" && strings.Contains(err.Error(), "timeout"):
		return p.fault("it did not start within %v", startTimeout)
	case line == "":
		return p.crash("it ended while starting (%v)", p.child.cmd.ProcessState)
	case len(fields) < 4:
		return p.fault("it printed %.200q where its handshake was due; a plugin must keep standard output clear until it serves", line)
	case fields[1] != strconv.Itoa(wire.Version):
		return p.fault("it speaks protocol version %.20s, not version %d; build it with this version's SDK", fields[1], wire.Version)
	}
	// A process that dies just after a sound greeting ends up here.
	return p.crash("the handshake failed: %v", err)
}

// stop kills the process and waits for it. A plugin holds nothing worth saving.
func (p *process) stop() {
	p.kill()
	select {
	case <-p.gone:
	case <-time.After(stopTimeout):
		p.log.Warn().Msg("the plugin was killed but has not ended yet")
	}
}
