package host

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// pipeGrace is how long an ended plugin's own children may hold its output open.
const pipeGrace = 100 * time.Millisecond

// child starts a program for go-plugin. Unlike the stock runner it gives the
// program a lifeline on standard input, never blocks its output, and ends its
// whole process group.
type child struct {
	cmd      *exec.Cmd
	kill     context.CancelFunc
	greeting *greeting
	stdout   io.ReadCloser
	exited   chan struct{}
}

func newChild(alive context.Context, kill context.CancelFunc, command, env []string, output io.Writer) *child {
	reader, writer := io.Pipe()
	c := &child{
		cmd: exec.CommandContext(alive, command[0], command[1:]...), kill: kill,
		greeting: &greeting{to: writer, rest: output}, stdout: reader, exited: make(chan struct{}),
	}
	c.cmd.Env, c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = env, c.greeting, output, pipeGrace
	ownGroup(c.cmd)
	return c
}

func (c *child) Start(context.Context) error {
	// The pipe stays open until Wait returns or this process dies.
	_, err := c.cmd.StdinPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		close(c.exited)
		return err
	}
	go func() {
		_ = c.cmd.Wait() // ProcessState says how it ended
		killGroup(c.cmd.Process)
		_ = c.greeting.to.Close()
		c.kill()
		close(c.exited)
	}()
	return nil
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

func (c *child) Kill(context.Context) error {
	c.kill()
	return nil
}

// wasKilled reports whether the program has ended by SIGKILL.
func (c *child) wasKilled() bool {
	select {
	case <-c.exited:
		return c.cmd.ProcessState.String() == "signal: killed"
	case <-time.After(pipeGrace):
		return false
	}
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) Diagnose(context.Context) string { return "" }
func (c *child) Stdout() io.ReadCloser           { return c.stdout }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// maxGreeting leaves room for a certificate.
const maxGreeting = 16 << 10

// greeting passes the first line of standard output to go-plugin, and the rest
// to the plugin's log.
type greeting struct {
	to   io.WriteCloser
	rest io.Writer
	line []byte
	done bool
}

func (g *greeting) Write(data []byte) (int, error) {
	if g.done {
		return g.rest.Write(data)
	}
	head, tail, ended := bytes.Cut(data, []byte("\n"))
	g.line = append(g.line, head...)
	g.done = ended || len(g.line) > maxGreeting
	if g.done {
		_, _ = g.to.Write(g.line)
		_ = g.to.Close()
		_, _ = g.rest.Write(tail)
	}
	return len(data), nil
}
