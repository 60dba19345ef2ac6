package report

// Room is about the height on paper, in millimetres, of what must follow the block's heading on the same page.
// The heading claims that room for itself, since not every browser heeds a rule against a break after it.
func (b block) Room() int {
	const line, heading, caption, figureWidth, figuresInRow, mostRows = 5, 14, 28, 62, 3, 20
	switch {
	case b.Lead != "" || b.Paragraphs != nil || b.Items != nil:
		return 4 * line
	case b.Figures != nil:
		tallest := 0.0
		for _, f := range b.Figures[:min(len(b.Figures), figuresInRow)] {
			tallest = max(tallest, f.Aspect())
		}
		return int(tallest*figureWidth) + caption
	case b.Tables != nil && b.Tables[0].File != "":
		return 8 * line // Such a table may run over pages.
	case b.Tables != nil:
		return line * (min(len(b.Tables[0].Columns[0].Cells), mostRows) + 5)
	case b.Blocks != nil:
		return heading + b.Blocks[0].Room()
	}
	return 0
}
