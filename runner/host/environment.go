package host

import (
	"os"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// inherited is all that a plugin sees of the runner's environment, which may
// hold credentials.
var inherited = []string{
	"PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE",
	"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX",
	"GOGC", "GOMEMLIMIT", "GODEBUG", "GORACE", "GOCOVERDIR",
	"SYSTEMROOT", "USERPROFILE", "PATHEXT", "TEMP", "TMP",
}

// threadLimits keep numerical libraries to the one core that a batch may use.
var threadLimits = []string{
	"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS",
	"VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS",
}

func environment(passed []string, jobs int, scratch, sockets string) []string {
	env := []string{
		"GOMAXPROCS=" + strconv.Itoa(jobs),
		wire.ScratchVariable + "=" + scratch,
		wire.SocketsVariable + "=" + sockets,
	}
	for _, name := range threadLimits {
		env = append(env, name+"=1")
	}
	for _, name := range slices.Concat(inherited, passed) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
