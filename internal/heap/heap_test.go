package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheGoalFollowsTheLiveData(t *testing.T) {
	t.Setenv("GOGC", "")
	Tighten()
	const live = 512 << 20
	untouched := make([]byte, live)
	assert.Eventually(t, func() bool {
		runtime.GC()
		goal := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
		metrics.Read(goal)
		return goal[0].Value.Uint64() > live && goal[0].Value.Uint64() < live*11/10
	}, time.Minute, 10*time.Millisecond)
	runtime.KeepAlive(untouched)
}
