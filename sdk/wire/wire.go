// Package wire is the protocol between the runner and its plugins, which
// docs/protocol.md describes. Authors of Go plugins need only package sdk.
package wire

//go:generate go run -C generate .

import (
	"context"
	"math"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// Version changes when old plugins would misread the protocol.
const Version = 1

// Handshake is what both sides give to go-plugin.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  Version,
	MagicCookieKey:   "CCAFLOW_PLUGIN",
	MagicCookieValue: "estimators",
}

// gRPC's default windows and buffers suit small messages on a network.
const (
	windowBytes = 4 << 20
	bufferBytes = 256 << 10
)

// NewServer makes a plugin's gRPC server.
func NewServer(options []grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(math.MaxInt32), grpc.MaxSendMsgSize(math.MaxInt32),
		grpc.StaticStreamWindowSize(windowBytes), grpc.StaticConnWindowSize(4*windowBytes),
		grpc.ReadBufferSize(bufferBytes), grpc.WriteBufferSize(bufferBytes))...)
}

// DialOptions are the runner's side of [NewServer]. go-plugin raises the
// message limits itself.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(4 * windowBytes),
		grpc.WithReadBufferSize(bufferBytes), grpc.WithWriteBufferSize(bufferBytes),
	}
}

// PluginName is the only key of [Plugins].
const PluginName = "estimators"

// Plugins binds the service to go-plugin. The runner passes nil, and is
// dispensed a [PluginClient].
func Plugins(server PluginServer) plugin.PluginSet {
	return plugin.PluginSet{PluginName: binding{server: server}}
}

type binding struct {
	plugin.NetRPCUnsupportedPlugin
	server PluginServer
}

func (b binding) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterPluginServer(s, b.server)
	return nil
}

func (binding) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewPluginClient(conn), nil
}
