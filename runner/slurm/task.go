package slurm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ccaflow/ccaflow/cache"
)

// task is what the submitter knows of one shard's job.
type task struct {
	*submission
	index int
	// gone is when it was first missed in the queue, and zero while it counts as there.
	gone time.Time
	// complete is set once all its units have been read, and replaced once the missing ones are due again.
	complete, replaced bool
	// interim is the state of its result file while it was last queued. A requeued task writes another.
	interim string
	// damage is why its result file cannot be read.
	damage error
}

func (s *submission) tasks() []*task {
	tasks := make([]*task, len(s.Shards))
	for i := range tasks {
		tasks[i] = &task{submission: s, index: i}
	}
	return tasks
}

func (t *task) keys() []cache.Key { return t.Shards[t.index] }

// queueName is the task's name in the answer of squeue.
func (t *task) queueName() string { return fmt.Sprint(t.name(), " ", t.index) }

func (t *task) file(extension string) string {
	return filepath.Join(t.dir, fmt.Sprint(t.index, ".", extension))
}

func (t *task) cancelled() bool {
	_, err := os.Stat(filepath.Join(t.dir, cancelledFile))
	return err == nil
}

// refused returns the worker's reason for not taking the shard, if it gave one.
// An earlier run's does not count, since the user may have removed the cause.
func (t *task) refused() error {
	reason, _ := os.ReadFile(t.file(refusalFile)) // There is seldom one.
	if t.adopted || len(reason) == 0 {
		return nil
	}
	return fmt.Errorf("a node refused its shard: %s; see %s", strings.TrimSpace(string(reason)), t.file(logFile))
}

// diagnosis says what is known of why the task left units undone.
func (t *task) diagnosis() string {
	const lines = 10
	if t.damage != nil {
		return t.damage.Error()
	}
	text, err := os.ReadFile(t.file(logFile))
	if err != nil {
		return "it left no log, so it may never have started; the nodes must share " + t.dir
	}
	if len(text) == 0 {
		return "its log is empty, so it was killed or its result is late; raise --slurm-grace if the file system is slow"
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return t.file(logFile) + " ends:\n  " + strings.Join(all[max(0, len(all)-lines):], "\n  ")
}
