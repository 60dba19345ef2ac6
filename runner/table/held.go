package table

// heldBlock is a dense matrix in memory.
type heldBlock struct {
	values        []float64
	rows, columns int
	byColumn      bool
}

func (h *heldBlock) dims() (rows, columns int) { return h.rows, h.columns }

func (h *heldBlock) transpose() { h.rows, h.columns, h.byColumn = h.columns, h.rows, !h.byColumn }

func (h *heldBlock) at(i, j int) float64 {
	if h.byColumn {
		return h.values[j*h.rows+i]
	}
	return h.values[i*h.columns+j]
}

func (h *heldBlock) cell(i, j int) ([]byte, error) { return FormatNumber(h.at(i, j)), nil }

func (h *heldBlock) fill(used []int, values []float64) error {
	for i := range h.rows {
		for k, j := range used {
			values[i*len(used)+k] = h.at(i, j)
		}
	}
	return nil
}
