package result

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestShiftingAShortNumberIsLikeMovingItsPoint(t *testing.T) {
	r, shifted := rand.New(rand.NewPCG(1, 1)), 0
	for range 100_000 {
		value, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", r.Int64N(int64(math.Pow10(1+r.IntN(18))))-5, r.IntN(30)-22), 64)
		places := 3 * (r.IntN(15) - 7)
		want, _ := strconv.ParseFloat(fmt.Sprintf("%se%d", strconv.FormatFloat(value, 'f', -1, 64), places), 64)
		if got, ok := shiftShort(value, places); ok && got != want {
			t.Fatalf("%v by %d places is %v, want %v", value, places, got, want)
		} else if ok {
			shifted++
		}
	}
	if shifted < 30_000 {
		t.Errorf("only %d were short", shifted)
	}
}
