package kernel

func multiplyTile(t *tile) {
	sumTileNEON(t)
	t.addToC()
}

//go:noescape
func sumTileNEON(t *tile)
