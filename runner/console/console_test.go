package console

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
)

// output can be read while bars are being drawn to it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// screen returns the lines that a terminal would show, obeying "go up and erase below".
func (o *output) screen() []string {
	var lines []string
	for _, m := range regexp.MustCompile(`\x1b\[(\d+)A\x1b\[J|([^\x1b\n]*)\n`).FindAllStringSubmatch(o.String(), -1) {
		if up, err := strconv.Atoi(m[1]); err == nil {
			lines = lines[:len(lines)-up]
		} else {
			lines = append(lines, m[2])
		}
	}
	return lines
}

func TestLevelsAndLayout(t *testing.T) {
	const debug, info, rest = "debug: detail n=3\n", "tuned: done\n", "warning: model: odd\nerror: failed error=full\n"
	for opts, want := range map[Options]string{{}: info + rest, {Verbose: true}: debug + info + rest, {Quiet: true}: rest} {
		var out output
		c := New(&out, opts)
		c.Log.Debug().Int("n", 3).Msg("detail")
		c.Log.Info().Str("step", "tuned").Msg("done")
		c.Log.Warn().Str("step", "model").Msg("odd")
		c.Log.Error().Err(errors.New("full")).Msg("failed")
		if out.String() != want {
			t.Errorf("%+v: got %q, want %q", opts, &out, want)
		}
	}
}

func TestColourObeysNoColor(t *testing.T) {
	for value, want := range map[string]bool{"": true, "1": false} {
		t.Setenv("NO_COLOR", value)
		var out output
		newConsole(&out, Options{}, true).Log.Warn().Msg("odd")
		if strings.Contains(out.String(), "\x1b[") != want {
			t.Errorf("NO_COLOR=%q: got %q", value, &out)
		}
	}
}

func TestControlCharactersAreSpeltOut(t *testing.T) {
	const name = "é\x1b[2J\r\x07\x7f\u009b\u202e"
	for _, opts := range []Options{{}, {JSON: true}} {
		var out output
		New(&out, opts).Log.Info().Str("step", name).Str(name, name).Strs("list", []string{name}).Err(errors.New(name)).Msg(name)
		line := strings.TrimSuffix(out.String(), "\n")
		if strings.ContainsFunc(line, unicode.IsControl) || strings.ContainsRune(line, '\u202e') || !strings.Contains(line, "é") {
			t.Errorf("%+v: got %q", opts, line)
		}
		var event struct{ Message string }
		if opts.JSON && (json.Unmarshal([]byte(line), &event) != nil || event.Message != name) {
			t.Errorf("the message does not read back from %q", line)
		}
	}
}

func TestConcurrentLinesStayWhole(t *testing.T) {
	var out strings.Builder
	c := New(&out, Options{JSON: true})
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() { c.Log.Info().Msg("two\nlines") })
	}
	group.Wait()
	lines := slices.Collect(strings.Lines(out.String()))
	if len(lines) != 50 || slices.ContainsFunc(lines, func(l string) bool { return !json.Valid([]byte(l)) }) {
		t.Errorf("got %q", lines)
	}
}

func TestQuickStepShowsNothingAndNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out output
		c := newConsole(&out, Options{}, true)
		bar := c.Start("fit")
		time.Sleep(50 * time.Millisecond)
		before := time.Now()
		bar.Finish()
		c.Close()
		waited := time.Since(before)
		time.Sleep(time.Minute)
		if waited != 0 || out.String() != "" {
			t.Errorf("waited %v and wrote %q", waited, &out)
		}
	})
}

func TestProgressLinesLeaveReusedFitsOutOfTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out output
		bar := New(&out, Options{}).Start("test")
		bar.Expect(600)
		bar.Expect(400)
		bar.Reused(500)
		time.Sleep(7 * time.Second) // Set-up says nothing about the rate.
		bar.Done(80)
		time.Sleep(2 * time.Second)
		bar.Done(20)
		time.Sleep(6 * time.Second)
		bar.Done(300)
		time.Sleep(6 * time.Second)
		bar.Finish()
		time.Sleep(time.Minute)
		if want := "test: 600/1000 fits, 40s left\ntest: 900/1000 fits, 3s left\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	})
}

func TestBarsShowBelowTheLogAndVanish(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	synctest.Test(t, func(t *testing.T) {
		var out output
		c := newConsole(&out, Options{}, true)
		expect := func(pattern string) {
			t.Helper()
			if got := strings.Join(out.screen(), "\n"); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
				t.Errorf("the screen shows %q, want %q", got, pattern)
			}
		}
		first := c.Start("first")
		first.Expect(10)
		first.Done(1)
		time.Sleep(10 * time.Millisecond)
		c.Start("second")
		time.Sleep(time.Second)
		first.Done(4)
		c.Log.Info().Msg("one")
		time.Sleep(time.Second)
		expect(`one\nfirst +\[=+>-+\] 5/10 fits, 1s left\nsecond .* running for 2s`)

		first.Finish()
		first.Finish()
		time.Sleep(time.Second)
		expect(`one\nsecond .*`)

		c.Log.Info().Msg("two")
		c.Close()
		c.Log.Info().Msg("three")
		expect(`one\ntwo\nthree`)
	})
}
