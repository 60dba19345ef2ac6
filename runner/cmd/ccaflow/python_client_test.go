//go:build integration && linux

package main

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

// The environments borrow pandas and the other libraries from the system, and nothing from the checkout.
func TestIntegrationPythonClient(t *testing.T) {
	p := newProject(t)
	const pytest = " -m pytest -q -p no:cacheprovider tests"
	p.shell(`cp -r "$CLONE/sdk/python/tests" .
		for name in wheel git; do python3 -m venv --system-site-packages --without-pip $name; done
		make -C "$CLONE" dist DIST="$PWD/dist" TARGETS=linux/` + runtime.GOARCH + `
		wheel/bin/python -m pip install --no-index dist/*.whl
		wheel/bin/python -c 'import ccaflow._program as p, sys; assert p.find().startswith(sys.prefix)'
		wheel/bin/python` + pytest)
	p.shell(`git/bin/python -m pip install --no-index --no-build-isolation "git+file://$CLONE"
		git/bin/ccaflow version
		git/bin/python` + pytest + ` -k command_line`)

	page, err := os.ReadFile("../../../docs/python.md")
	p.check(err)
	p.write("manual.py", strings.Join(codeBlocks(string(page), "python"), "\n"))
	p.shell(`cp -r "$CLONE/workflows/data/wdbc" .; wheel/bin/python manual.py; wheel/bin/ccaflow validate paper/study.yaml`)
}
