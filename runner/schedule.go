package runner

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/step"
)

// task is a step's place in the schedule.
type task struct {
	node *step.Node
	// parents are those that it waits for and whose results it may read.
	parents, children []*task
	// awaited counts the parents that have not ended.
	awaited int
	// readers counts itself until it ends, and each child until that has no readers.
	readers int
	// limited is set if it counts towards the variants that may be under way.
	limited bool
	// releaseViews ends its need of the preprocessed views.
	releaseViews func()
}

// forEachStep calls do for each step once its inputs have ended, and frees what no later step needs.
//
// Only a few variants are under way at once, and the one that became ready last goes first. So
// a variant is followed to its last dependant before the next one takes up memory.
func (r *run) forEachStep(do func(*step.Node)) {
	tasks := r.tasks()
	var waiting []*task
	ended := make(chan *task)
	free := r.Jobs + 1 // One can write its files while the others compute.
	start := func(t *task) {
		go func() {
			do(t.node)
			ended <- t
		}()
	}
	offer := func(candidates []*task) {
		for _, t := range slices.Backward(candidates) {
			switch {
			case t.awaited > 0:
			case t.limited:
				waiting = append(waiting, t)
			default:
				start(t)
			}
		}
	}
	offer(tasks)
	for range tasks {
		for ; free > 0 && len(waiting) > 0; free-- {
			start(waiting[len(waiting)-1])
			waiting = waiting[:len(waiting)-1]
		}
		t := <-ended
		if t.limited {
			free++
		}
		t.releaseViews()
		t.dropReader()
		for _, child := range t.children {
			child.awaited--
		}
		offer(t.children)
	}
}

func (r *run) tasks() (tasks []*task) {
	byNode := map[*step.Node]*task{}
	for _, node := range r.study.Nodes {
		t := &task{node: node, readers: 1, releaseViews: node.Source.Data.Hold(node.Source.Recipes)}
		byNode[node] = t
		tasks = append(tasks, t)
		if !r.selected[node] {
			continue
		}
		t.limited = node.IsVariant() && !r.onCluster(node) // On a cluster it mostly waits.
		t.awaited = len(node.Parents)
		for _, input := range node.Parents {
			parent := byNode[input]
			parent.children = append(parent.children, t)
			parent.readers++
			t.parents = append(t.parents, parent)
		}
	}
	return tasks
}

func (t *task) dropReader() {
	if t.readers--; t.readers > 0 {
		return
	}
	t.node.Release()
	for _, parent := range t.parents {
		parent.dropReader()
	}
}
