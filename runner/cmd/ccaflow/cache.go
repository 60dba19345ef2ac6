package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/results"
)

const maxSizeVariable = "CCAFLOW_CACHE_MAX_SIZE"

// cacheBeside is the default cache of a workflow, or of the current folder for "".
func cacheBeside(flow string) string { return filepath.Join(filepath.Dir(flow), ".ccaflow") }

func (a *app) openCache(dir string) (*cache.Cache, error) {
	limit, err := parseSize(maxSizeVariable, os.Getenv(maxSizeVariable))
	if err != nil {
		return nil, err
	}
	return cache.Open(dir, cache.Options{MaxSize: max(limit, 1), Warn: a.warn})
}

func (a *app) warn(message string) { a.console.Log.Warn().Msg(message) }

func parseSize(what, text string) (int64, error) {
	if text == "" {
		return cache.DefaultMaxSize, nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, fmt.Errorf("%s must be a size such as 500MB or 2GiB, not %q", what, text)
	}
	return int64(min(size, 1<<62)), nil
}

// parseAge adds days to Go's durations.
func parseAge(text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	if count, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return 0, fmt.Errorf("--older-than must be an age such as 30d or 12h, not %q", text)
	}
	return age, nil
}

// cacheOptions are the flags of all cache commands.
type cacheOptions struct {
	*app
	dir, workflow, maxSize, olderThan string
	asJSON                            bool
}

func (a *app) cacheCommand() *cobra.Command {
	o := &cacheOptions{app: a}
	root := &cobra.Command{Use: "cache", Short: "Look after the cache", Args: cobra.NoArgs, RunE: showHelp}
	root.PersistentFlags().StringVar(&o.dir, "cache", "", "cache folder (default .ccaflow here, or beside --workflow)")
	add := func(use, short string, do func(*cobra.Command, *cache.Cache, []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: exactly(0, "no arguments"), RunE: func(cmd *cobra.Command, args []string) error {
			o.dir = cmp.Or(o.dir, cacheBeside(o.workflow))
			store, err := a.openCache(o.dir)
			if err != nil {
				return err
			}
			return errors.Join(do(cmd, store, args), store.Close())
		}}
		if strings.HasSuffix(use, "FILE") {
			cmd.Args = exactly(1, "one archive file")
		}
		root.AddCommand(cmd)
		return cmd
	}
	add("stats", "Count the entries and their size", o.stats).Flags().BoolVar(&o.asJSON, "json", false, "print JSON")
	add("check", "Verify every entry; exit with 1 if any is damaged", o.check)
	gc := add("gc", "Remove damaged and least recently used entries", o.collect).Flags()
	gc.StringVar(&o.maxSize, "max-size", "", "keep at most this `SIZE`, such as 2GB")
	gc.StringVar(&o.olderThan, "older-than", "", "remove entries unused for this `AGE`, such as 30d")
	add("export FILE", "Write the cache as one archive", o.export).Flags().StringVar(&o.workflow, "workflow", "", "take only what this `FLOW` needs")
	add("import FILE", "Add an archive's entries", o.importArchive)
	return root
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

func say(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), format+"\n", args...)
	return err
}

func (o *cacheOptions) stats(cmd *cobra.Command, store *cache.Cache, _ []string) error {
	stats, err := store.Stats(false)
	switch {
	case err != nil:
		return err
	case o.asJSON:
		return results.WriteJSON(cmd.OutOrStdout(), stats)
	case stats.Damage != nil:
		o.warn(o.damageReport(stats))
	}
	if stats.Entries == 0 {
		return say(cmd, "%s: 0 entries", o.dir)
	}
	return say(cmd, "%s: %d entries, %s, last used from %s to %s", o.dir, stats.Entries,
		humanize.IBytes(uint64(stats.Bytes)), stats.Oldest.Format(time.DateOnly), stats.Newest.Format(time.DateOnly))
}

func (o *cacheOptions) check(cmd *cobra.Command, store *cache.Cache, _ []string) error {
	stats, err := store.Stats(true)
	if err != nil {
		return err
	}
	if stats.Damage != nil {
		return failure{errors.New(o.damageReport(stats))}
	}
	return say(cmd, "%s: all %d entries are sound", o.dir, stats.Entries)
}

// damageReport ends with the repair, ready to paste into a shell.
func (o *cacheOptions) damageReport(stats cache.Stats) string {
	repair := "ccaflow cache gc"
	if o.dir != cacheBeside("") {
		repair += " --cache '" + strings.ReplaceAll(o.dir, "'", `'\''`) + "'"
	}
	return strings.Join(stats.Damage, "\n") + "\nruns take damage as a miss; remove it with: " + repair
}

func (o *cacheOptions) collect(cmd *cobra.Command, store *cache.Cache, _ []string) (err error) {
	policy := cache.Policy{Verify: true}
	if policy.MaxSize, err = parseSize("--max-size", cmp.Or(o.maxSize, os.Getenv(maxSizeVariable))); err != nil {
		return err
	}
	if o.olderThan != "" {
		age, err := parseAge(o.olderThan)
		if err != nil {
			return err
		}
		policy.UsedSince = time.Now().Add(-age)
	}
	removed, freed, err := store.Collect(policy)
	if err != nil {
		return err
	}
	return say(cmd, "removed %d entries and freed %s", removed, humanize.IBytes(uint64(freed)))
}

func isArchive(file io.Reader) bool {
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(cache.ArchiveMagic))))
	return string(start) == cache.ArchiveMagic
}

func (o *cacheOptions) export(cmd *cobra.Command, store *cache.Cache, args []string) (err error) {
	path := args[0]
	archive := output.Single{Path: path, Recognise: isArchive}
	if err := archive.Check(); err != nil {
		return fmt.Errorf("%w; choose another name for the archive", err)
	}
	var keys []cache.Key
	if o.workflow == "" {
		keys, err = store.Keys()
	} else if study, problems := o.load(cmd.Context(), o.workflow, runtime.GOMAXPROCS(0), 0); problems != nil {
		err = problems
	} else {
		keys = runner.NeededKeys(study, store)
	}
	if err != nil {
		return err
	}
	var count int
	err = archive.Write(func(w io.Writer) (err error) {
		count, err = store.Export(w, keys)
		if err == nil && count == 0 {
			// A mistyped folder must not replace a good archive with an empty one.
			return fmt.Errorf("%s holds nothing to export; run the workflow first, or name its cache with --cache", o.dir)
		}
		return err
	})
	if err != nil {
		return err
	}
	return say(cmd, "exported %d entries to %s", count, path)
}

func (o *cacheOptions) importArchive(cmd *cobra.Command, store *cache.Cache, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	count, err := store.Import(file, size)
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	return say(cmd, "imported %d entries into %s", count, o.dir)
}
