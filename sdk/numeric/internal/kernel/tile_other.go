//go:build !amd64 && !arm64

package kernel

func multiplyTile(t *tile) { multiplyTileGo(t) }
