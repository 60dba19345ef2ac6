package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// idSeparator joins the parts of an id, as PLINK and BIDS do.
const idSeparator = "_"

// AddRoles completes a layout by the further columns of the source's `id`, and by those of the given columns that a view has, which it sets aside.
// Neither are features, but a frame keeps the parts of its ids, since they often group the samples.
func (g *Grid) AddRoles(l *Layout, aside []string) error {
	if g.Source.MoreID == nil && aside == nil {
		return nil
	}
	index := newNameIndex(l.Names)
	for _, name := range g.Source.MoreID {
		j, err := index.Find(name)
		if err != nil {
			return fmt.Errorf("%s: `id`: %w", g.File, err)
		}
		l.MoreID = append(l.MoreID, j)
		l.IDName += idSeparator + l.Names[j]
	}
	if g.frame {
		if l.MoreID != nil {
			l.Used = lists.AppendNew(l.Used, l.ID)
		}
		return nil
	}
	for _, name := range aside {
		if found := index.All(name); found != nil {
			l.Aside = lists.AppendNew(l.Aside, found[0])
		}
	}
	if g.Source.Long == nil {
		l.Used = slices.DeleteFunc(l.Used, func(j int) bool { return slices.Contains(l.MoreID, j) || slices.Contains(l.Aside, j) })
	}
	return nil
}

// idJoiner makes ids from one column or several.
type idJoiner struct {
	*Grid
	*Layout
	// parts has those of each id, if any of them holds the separator.
	parts map[string]string
}

// id is empty if any part is.
func (c *idJoiner) id(number int, cell func(j int) string) (string, error) {
	if c.MoreID == nil {
		return cell(c.ID), nil
	}
	parts := append([]string{cell(c.ID)}, lists.Map(c.MoreID, cell)...)
	if slices.Contains(parts, "") {
		return "", nil
	}
	id := strings.Join(parts, idSeparator)
	if strings.Count(id, idSeparator) == len(c.MoreID) {
		return id, nil
	}
	if c.parts == nil {
		c.parts = map[string]string{}
	}
	written := fmt.Sprintf("%q", parts)
	if earlier, seen := c.parts[id]; seen && earlier != written {
		return "", fmt.Errorf("%s: %s: %s and the earlier %s both give the id %q; rename one", c.File, c.Place(number), written, earlier, id)
	}
	c.parts[id] = written
	return id, nil
}

// newAside returns a collector of the layout's columns that are set aside.
func newAside(g *Grid, l *Layout) *frameCollector {
	return &frameCollector{Grid: g, Layout: &Layout{Names: l.Names, Used: l.Aside}, text: make([][]string, len(l.Aside))}
}

// finishAside gives the table what a collector from [newAside] has gathered.
func (c *frameCollector) finishAside(t *Table) error {
	if len(c.Used) == 0 {
		return nil
	}
	own := &Table{File: t.File, Lines: t.Lines}
	err := c.finish(own)
	t.Aside = own.Frame
	return err
}

// ids returns a binary table's ids, or nil.
func (t *typed) ids(g *Grid, l *Layout) (ids []string, err error) {
	if l.MoreID == nil {
		return t.text(l.ID)
	}
	columns := map[int][]string{}
	for _, j := range append([]int{l.ID}, l.MoreID...) {
		if columns[j], err = t.text(j); err != nil {
			return nil, err
		}
	}
	joiner := idJoiner{Grid: g, Layout: l}
	ids = make([]string, t.rows)
	for i := range ids {
		if ids[i], err = joiner.id(i+1, func(j int) string { return columns[j][i] }); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (t *typed) collectAside(g *Grid, l *Layout, rows []int, table *Table) error {
	aside := newAside(g, l)
	for k, j := range l.Aside {
		text, err := t.text(j)
		if err != nil {
			return err
		}
		for _, i := range rows {
			aside.addCell(k, []byte(text[i]))
		}
	}
	return aside.finishAside(table)
}

// Has reports whether a frame, which may be nil, has a column like this.
func (f *Frame) Has(name string) bool {
	return f != nil && slices.ContainsFunc(f.Columns, func(c *Column) bool { return Fold(c.Name) == Fold(name) })
}
