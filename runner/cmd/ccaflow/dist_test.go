//go:build integration && linux

package main

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestIntegrationInstalling(t *testing.T) {
	for name, install := range map[string]string{
		"archive": `make -C "$CLONE" dist DIST="$PWD" TARGETS=linux/` + runtime.GOARCH + `
			sha256sum -c SHA256SUMS; tar xzf ccaflow-*.tar.gz --strip-components 1
			test -s completions/ccaflow.zsh; grep -q badger NOTICES.txt; mkdir bin; mv ccaflow bin`,
		"clone": `git clone -q "file://$CLONE" clone; make -C clone install PREFIX="$PWD"; mv clone/workflows .; rm -rf clone`,
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", install+"\nbin/ccaflow run workflows/quickstart.yaml")
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "CLONE="+cloneDir)
			if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "summary (report, ran)") {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
