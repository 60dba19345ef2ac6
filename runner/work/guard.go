package work

import (
	"fmt"
	"runtime/debug"
)

// Bug is a panic inside ccaflow. It fails one step and spares the others.
type Bug struct {
	Value any
	Stack []byte
}

func (b *Bug) Error() string {
	return fmt.Sprintf("a fault in ccaflow itself: %v; please report it with the output of a run with -v", b.Value)
}

// Guarded turns a panic into a [Bug].
func Guarded(do func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Bug{value, debug.Stack()}
		}
	}()
	return do()
}
