package resample

import (
	"fmt"
	"testing"
)

func TestOrdersCoverAllPermutationsInsideBlocksEvenly(t *testing.T) {
	blocks := []int{0, 1, 0, 1, 0}
	p := NewPermuter(len(blocks), blocks, 7)
	seen := map[string]int{}
	for b := range 2400 {
		orders := p.Orders(b, 2)
		for sample, row := range orders[1] {
			if orders[0] != nil || blocks[sample] != blocks[row] {
				t.Fatalf("the orders %v move the first view or leave a block", orders)
			}
		}
		seen[fmt.Sprint(orders[1])]++
	}
	if len(seen) != 12 || p.Distinct(2) != 12 || p.Distinct(3) != 144 {
		t.Errorf("saw %d orders and counted %v, want 3! 2!", len(seen), p.Distinct(2))
	}
	for order, count := range seen {
		if count < 140 || count > 260 { // 200, give or take 4.4 deviations.
			t.Errorf("%s came %d times", order, count)
		}
	}
}
