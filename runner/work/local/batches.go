package local

import (
	"iter"
	"slices"
)

// batch is some units of one job.
type batch struct {
	job   int
	units []int
}

// batches cuts jobs up as they are needed, since a long test has millions.
func (c *Cores) batches(jobs []Job) iter.Seq[batch] {
	total := 0
	for _, job := range jobs {
		total += c.parts(job)
	}
	return rejoin(c.taper(c.divide(jobs), total), jobs)
}

// parts is the number of a job's batches: equally many for each core, and none above its size.
func (c *Cores) parts(job Job) int {
	rounds := (len(job.Units) + job.Batch*c.count - 1) / (job.Batch * c.count)
	return min(len(job.Units), rounds*c.count)
}

func (c *Cores) divide(jobs []Job) iter.Seq[batch] {
	return func(yield func(batch) bool) {
		for j, job := range jobs {
			parts, units := c.parts(job), len(job.Units)
			for i := range parts {
				if !yield(batch{j, job.Units[i*units/parts : (i+1)*units/parts]}) {
					return
				}
			}
		}
	}
}

// taper cuts the last batch of each core in four, so that all end at about the same time.
func (c *Cores) taper(batches iter.Seq[batch], total int) iter.Seq[batch] {
	if c.count == 1 || total <= c.count {
		return batches
	}
	return func(yield func(batch) bool) {
		left := total
		for whole := range batches {
			size := len(whole.units)
			if left <= c.count {
				size = (size + 3) / 4
			}
			left--
			for units := range slices.Chunk(whole.units, size) {
				if !yield(batch{whole.job, units}) {
					return
				}
			}
		}
	}
}

// rejoin moves units that were cut off from their run back into its batch.
func rejoin(batches iter.Seq[batch], jobs []Job) iter.Seq[batch] {
	return func(yield func(batch) bool) {
		var earlier batch
		for b := range batches {
			if earlier.units != nil && earlier.job == b.job {
				together := max(1, jobs[b.job].Together)
				end := (earlier.units[len(earlier.units)-1]/together + 1) * together
				stray, _ := slices.BinarySearch(b.units, end)
				earlier.units = append(slices.Clip(earlier.units), b.units[:stray]...)
				b.units = b.units[stray:]
			}
			if len(b.units) == 0 {
				continue
			}
			if earlier.units != nil && !yield(earlier) {
				return
			}
			earlier = b
		}
		if earlier.units != nil {
			yield(earlier)
		}
	}
}
