package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// place is a node's box, or a lane that takes edges from one node past a layer.
type place struct {
	name, kind string
	lane       bool
	inputs     []*place
	// at is the middle of the left side.
	at, size vg.Point
}

// layers puts each node one layer after its last input.
func (c Graph) layers() (layers [][]*place) {
	depth := make([]int, len(c.Nodes))
	// trails holds each node's box, and then its lane in each later layer.
	trails := make([][]*place, len(c.Nodes))
	names := make([]string, len(c.Nodes))
	for i, n := range c.Nodes {
		names[i] = n.Name
	}
	names = wrapAll(names, 110, 3)
	for i, n := range c.Nodes {
		inputs := slices.DeleteFunc(slices.Clone(n.Inputs), func(j int) bool { return j < 0 || j >= i })
		for _, j := range inputs {
			depth[i] = max(depth[i], depth[j]+1)
		}
		p := &place{name: names[i], kind: wrap(n.Kind, small, 110, 1)}
		p.size = pt(max(textWidth(p.name, small), textWidth(p.kind, small))+10, textHeight(p.name, small)+small*leading+7)
		for _, j := range inputs {
			for d := depth[j] + len(trails[j]); d < depth[i]; d++ {
				lane := &place{lane: true, inputs: []*place{trails[j][len(trails[j])-1]}}
				trails[j], layers[d] = append(trails[j], lane), append(layers[d], lane)
			}
			p.inputs = append(p.inputs, trails[j][depth[i]-1-depth[j]])
		}
		if depth[i] == len(layers) {
			layers = append(layers, nil)
		}
		trails[i], layers[depth[i]] = []*place{p}, append(layers[depth[i]], p)
	}
	return layers
}

// arrange stacks a layer about y = 0, in the order of its inputs' mean heights,
// which spares crossings.
func arrange(layer []*place, left vg.Length) (size vg.Point) {
	const gap = 7
	for _, p := range layer {
		for _, in := range p.inputs {
			p.at.Y += in.at.Y / vg.Length(len(p.inputs))
		}
		size = pt(max(size.X, p.size.X), size.Y+p.size.Y+gap)
	}
	slices.SortStableFunc(layer, func(a, b *place) int { return cmp.Compare(b.at.Y, a.at.Y) })
	size.Y -= gap
	top := size.Y / 2
	for _, p := range layer {
		p.at, p.size.X = pt(left, top-p.size.Y/2), size.X
		top -= p.size.Y + gap
	}
	return size
}

// draw runs from left to right, as a study has few stages but may have many models.
func (c Graph) draw(s *sheet) {
	layers := c.layers()
	var whole vg.Point
	for d, layer := range layers {
		if d > 0 {
			whole.X += min(20+2*vg.Length(max(len(layer), len(layers[d-1]))), 90)
		}
		size := arrange(layer, whole.X)
		whole = pt(whole.X+size.X, max(whole.Y, size.Y))
	}
	s.width = max(s.width, vg.Length(int(whole.X+2*margin+1)))
	s.height += whole.Y
	var edges, heads, boxes vg.Path
	for _, p := range slices.Concat(layers...) {
		p.at = p.at.Add(pt((s.width-whole.X)/2, -margin-whole.Y/2))
		x, y, end := p.at.X, p.at.Y, p.at
		if p.lane {
			edges = append(edges, line(p.at, pt(x+p.size.X, y))...)
		} else {
			end.X -= 4
			boxes = append(boxes, box(x, y-p.size.Y/2, x+p.size.X, y+p.size.Y/2)...)
			s.write(p.name, pt(x+p.size.X/2, y+small*leading/2), text.XCenter, ink)
			s.write(p.kind, pt(x+p.size.X/2, y-textHeight(p.name, small)/2), text.XCenter, blue)
			if len(p.inputs) > 0 {
				heads = append(heads, polygon(p.at, pt(x-5, y+2.2), pt(x-5, y-2.2))...)
			}
		}
		for _, in := range p.inputs {
			from := pt(in.at.X+in.size.X, in.at.Y)
			middle := (from.X + end.X) / 2
			edges.Move(from)
			edges.CubeTo(pt(middle, from.Y), pt(middle, y), end)
		}
	}
	s.stroke(edges, rgb(0x777777), 0.7)
	s.fill(heads, rgb(0x777777))
	s.fill(boxes, rgb(0xf2f7fb))
	s.stroke(boxes, blue, 0.7)
}
