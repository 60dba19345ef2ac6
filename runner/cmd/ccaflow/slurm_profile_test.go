package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func TestSlurmProfile(t *testing.T) {
	read := func(profile string, args ...string) (*clusterFlags, error) {
		path := filepath.Join(t.TempDir(), "profile.yaml")
		require.NoError(t, os.WriteFile(path, []byte(profile), 0o600))
		flags, cmd := &clusterFlags{}, &cobra.Command{}
		flags.addFlags(cmd)
		require.NoError(t, cmd.ParseFlags(args))
		return flags, readProfile(path, cmd.Flags())
	}
	defaults, err := read("")
	require.NoError(t, err)
	for _, empty := range []string{"arg: []", "arg:", "arg: ['', ~]", "account: null", "account: ~", "cpus:"} {
		flags, err := read(empty)
		require.NoError(t, err, empty)
		require.Equal(t, defaults, flags, empty)
	}

	flags, err := read("partition: &lab 007\naccount: *lab\ntime: 1:30:00\ncpus: 4\nmemory: 1G\ngrace: 2m\narg: [--qos, *lab]", "--slurm-memory=2G")
	require.NoError(t, err)
	want := defaults.Options
	want.Partition, want.Account, want.Time, want.Memory = "007", "007", "1:30:00", "2G"
	want.CPUs, want.Grace, want.Args = 4, 2*time.Minute, []string{"--qos", "007"}
	require.Equal(t, want, flags.Options)

	for profile, message := range map[string]string{
		"arg: {qos: long}":   "arg: must be a value or a list",
		"arg: [--qos: long]": "arg: must be a value or a list",
		"cpus: many":         "cpus: invalid argument",
		"partiton: short":    `did you mean "partition"`,
	} {
		_, err := read(profile)
		require.ErrorContains(t, err, message)
	}
}
