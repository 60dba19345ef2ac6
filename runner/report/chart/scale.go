package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// finite also refuses values so large that their differences would overflow.
func finite(v float64) bool { return math.Abs(v) < 1e300 }

// valueAt treats what a slice lacks as missing.
func valueAt(values []float64, i int) float64 {
	if i < len(values) {
		return values[i]
	}
	return math.NaN()
}

// span is a range of values.
type span struct{ low, high float64 }

// spanOf covers the finite values, and is never too narrow to be divided.
func spanOf(lists ...[]float64) span {
	r := span{math.Inf(1), math.Inf(-1)}
	for _, values := range lists {
		for _, v := range values {
			if finite(v) {
				r = span{min(r.low, v), max(r.high, v)}
			}
		}
	}
	size := max(math.Abs(r.low), math.Abs(r.high))
	switch {
	case r.low > r.high:
		return span{0, 1}
	case size < 1e-290:
		return span{-1, 1}
	case r.high-r.low < 1e-7*size:
		return span{r.low - size/20, r.high + size/20}
	}
	return r
}

func (r span) padded() span {
	pad := 0.05 * (r.high - r.low)
	return span{r.low - pad, r.high + pad}
}

func (r span) share(v float64) float64 { return (v - r.low) / (r.high - r.low) }

// ticks are at multiples of 1, 2 or 5 times a power of ten, no closer than least,
// and far enough apart for their labels on an axis of this length.
func (r span) ticks(length vg.Length, least float64) []plot.Tick {
	power := int(math.Floor(math.Log10(r.high-r.low))) - 1
	for i := 0; ; i++ {
		exponent := power + i/3
		step := []float64{1, 2, 5}[i%3] * math.Pow10(exponent)
		var ticks []plot.Tick
		var widest vg.Length
		for k := math.Ceil(r.low / step); k*step <= r.high; k++ {
			ticks = append(ticks, plot.Tick{Value: k * step, Label: r.number(k*step, exponent)})
			widest = max(widest, textWidth(ticks[len(ticks)-1].Label, small))
		}
		if len(ticks) < 2 || step >= least && len(ticks) <= 7 && widest+6 <= length*vg.Length(step/(r.high-r.low)) {
			return ticks
		}
	}
}

// number writes a value of the span down to the digit for 10^exponent.
func (r span) number(v float64, exponent int) string {
	size := max(math.Abs(r.low), math.Abs(r.high))
	switch {
	case v == 0:
		return "0"
	case size < 1e-3 || size >= 1e6:
		return digits(v, 12)
	}
	return strings.Replace(strconv.FormatFloat(v, 'f', max(-exponent, 0), 64), "-", "−", 1)
}

var tidyExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−")

// digits rounds to n significant digits.
func digits(v float64, n int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', n, 64), 64)
	return tidyExponent.Replace(strconv.FormatFloat(rounded, 'g', -1, 64))
}

// logTicks label a span of logarithms with the values themselves.
func (r span) logTicks(length vg.Length) (ticks []plot.Tick) {
	decades := r.high - r.low
	if decades < 1 {
		ticks = spanOf([]float64{math.Pow(10, r.low), math.Pow(10, r.high)}).ticks(length/2, 0)
		for i := range ticks {
			ticks[i].Value = math.Log10(ticks[i].Value)
		}
		return ticks
	}
	multiples := []float64{1}
	if decades < 2.4 {
		multiples = []float64{1, 2, 5}
	}
	stride := int(math.Ceil(decades * 34 / float64(length)))
	for e := int(math.Floor(r.low)); float64(e) <= r.high; e++ {
		for _, m := range multiples {
			if at := float64(e) + math.Log10(m); e%stride == 0 && at >= r.low && at <= r.high {
				ticks = append(ticks, plot.Tick{Value: at, Label: digits(m*math.Pow10(e), 1)})
			}
		}
	}
	return ticks
}
