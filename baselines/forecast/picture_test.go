package forecast

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

var redraw = flag.Bool("redraw", false, "write the picture in the manual anew")

// picture has three panels side by side, which share an axis of cost.
type picture struct{ strings.Builder }

const (
	lowestCost, highestCost = -0.05, 0.35
	pictureTop, pictureFoot = 62.0, 372.0
	blue, orange, grey      = "#1f66b3", "#c2570c", "#57606a"
)

func heightOf(cost float64) float64 {
	return pictureFoot - (cost-lowestCost)/(highestCost-lowestCost)*(pictureFoot-pictureTop)
}

func (p *picture) text(x, y float64, anchor, colour, words string) {
	fmt.Fprintf(p, `<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y, anchor, colour, words)
}

func (p *picture) line(x1, y1, x2, y2 float64, style string) {
	fmt.Fprintf(p, `<path d="M%.0f %.0fL%.0f %.0f" %s/>`+"\n", x1, y1, x2, y2, style)
}

func (p *picture) dot(x, cost, radius float64, colour string) {
	fmt.Fprintf(p, `<circle cx="%.1f" cy="%.1f" r="%.1f" fill="%s" fill-opacity=".8"/>`+"\n", x, heightOf(cost), radius, colour)
}

// curve draws a function of the cost sideways, from a baseline at left.
func (p *picture) curve(left float64, colour string, width func(cost float64) float64) {
	const steps = 300
	fmt.Fprintf(p, `<path stroke="%[1]s" fill="%[1]s" fill-opacity=".15" d="M%.0f %.0f`, colour, left, pictureFoot)
	for step := range steps + 1 {
		cost := lowestCost + (highestCost-lowestCost)*float64(step)/steps
		fmt.Fprintf(p, "L%.1f %.1f", left+width(cost), heightOf(cost))
	}
	fmt.Fprintf(p, `L%.0f %.0f"/>`+"\n", left, pictureTop)
}

// manualsRuns are the costs of the series in the manual's worked example.
func manualsRuns() []float64 {
	random, costs := rand.New(rand.NewPCG(3, 3)), make([]float64, 60)
	for i := range costs {
		costs[i] = 0.008*random.NormFloat64() + map[int]float64{8: 0.3, 17: 0.19, 29: 0.19, 30: 0.19, 43: 0.19, 55: 0.19}[i]
	}
	return costs
}

func drawPicture() string {
	const runsLeft, densityLeft, evidenceLeft, right, perEvidence = 56.0, 410.0, 630.0, 870.0, 21.0
	costs := manualsRuns()
	f, gap, p := From(costs), math.Log(1.05), &picture{}
	p.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 416" font-family="sans-serif" font-size="13">` + "\n")
	p.WriteString(`<rect width="880" height="416" fill="#fff"/>` + "\n")
	for _, percent := range []float64{0, 10, 20, 30, 40} {
		y := heightOf(f.Level + math.Log1p(percent/100))
		p.line(runsLeft, y, right, y, `stroke="#e4e7eb"`)
		p.text(runsLeft-8, y+4, "end", grey, fmt.Sprintf("%+.0f%%", percent))
	}
	for panel, title := range [...]string{"1. Main's last 60 runs|Larger dots weigh more", "2. How likely each time is|On a square-root scale", "3. The evidence|The logarithm of their ratio"} {
		heading, detail, _ := strings.Cut(title, "|")
		x := []float64{runsLeft, densityLeft, evidenceLeft}[panel]
		p.text(x, 24, "start", "#1f2328", `<tspan font-weight="bold">`+heading+"</tspan>")
		p.text(x, 42, "start", grey, detail)
	}

	for i, cost := range costs {
		p.dot(runsLeft+6+float64(i)*5.2, cost, max(16*math.Sqrt(runWeights[59-i]/f.total), 1.5), blue)
	}
	p.text(runsLeft+58, heightOf(costs[8])+4, "start", grey, "an old spike")
	p.text(runsLeft+170, heightOf(0.19)-16, "middle", grey, "a second mode")
	p.text(runsLeft, pictureFoot+20, "start", grey, "older")
	p.text(densityLeft-30, pictureFoot+20, "end", grey, "newest")

	p.curve(densityLeft, orange, func(cost float64) float64 { slower, _ := f.likelihoods(cost, gap); return 24 * math.Sqrt(slower) })
	p.curve(densityLeft, blue, func(cost float64) float64 { _, innocent := f.likelihoods(cost, gap); return 24 * math.Sqrt(innocent) })
	p.text(densityLeft+44, heightOf(0.12), "start", orange, "if the change is")
	p.text(densityLeft+44, heightOf(0.12)+15, "start", orange, "5% slower or more")
	p.text(densityLeft+44, heightOf(0.03), "start", blue, "if it is innocent")

	p.curve(evidenceLeft, grey, func(cost float64) float64 { return perEvidence * max(f.Evidence(cost, gap), 0) })
	for _, attempts := range []int{Confirming, 1} {
		x := evidenceLeft + perEvidence*leastBars[attempts]
		p.line(x, pictureTop, x, pictureFoot+4, `stroke="#1f2328" stroke-dasharray="3 4"`)
		p.text(x, pictureFoot+20, "middle", "#1f2328", fmt.Sprint(leastBars[attempts]))
		p.text(x, pictureFoot+36, "middle", grey, map[int]string{1: "for 1", Confirming: "for 3"}[attempts])
	}
	p.text(evidenceLeft+28, pictureFoot+36, "end", grey, "least bar")
	for _, percent := range []float64{10, 21, 30} {
		cost := f.Level + math.Log1p(percent/100)
		evidence := f.Evidence(cost, gap)
		p.dot(evidenceLeft+perEvidence*max(evidence, 0), cost, 4, orange)
		p.text(right, heightOf(cost)-5, "end", orange, fmt.Sprintf("+%.0f%%: %.1f", percent, evidence))
	}
	return p.String() + "</svg>\n"
}

func TestTheManualsPictureIsTheModels(t *testing.T) {
	const path = "../../docs/images/forecast.svg"
	if *redraw {
		if err := os.WriteFile(path, []byte(drawPicture()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(path); err != nil || string(stored) != drawPicture() {
		t.Errorf("%s is out of date (%v): run this test with -redraw, and check the manual's figures", path, err)
	}
}

func TestTheManualsExampleIsTheModels(t *testing.T) {
	s := Series{Forecast: From(manualsRuns()), Gap: math.Log(1.05)}
	for run := range s.costs {
		s.Runs = append(s.Runs, run)
	}
	for _, row := range []struct {
		ms                  float64
		afterOne, afterMany Answer
		farWorse            bool
	}{{101, Expected, Expected, false}, {110, Weak, Slower, false}, {121, Expected, Expected, true}, {130, Slower, Slower, true}} {
		cost := s.Level + math.Log(row.ms/100)
		for count, want := range map[int]Answer{1: row.afterOne, Confirming: row.afterMany} {
			attempts := Attempts{Runs: s.Runs[:count], Costs: slices.Repeat([]float64{cost}, count)}
			got, farWorse := NewModel([]Series{s}).Weigh([]Attempts{attempts}, 0, 0.05)[0].Answer, s.FarWorse(attempts.Costs, math.Log(1.2))
			if got != want || farWorse != row.farWorse {
				t.Errorf("%g ms in %d attempts: answer %d and far worse %t, unlike docs/method.md", row.ms, count, got, farWorse)
			}
		}
	}
	if low, _ := s.Band(0.95, math.Inf(1)); math.Round(100*math.Exp(low-s.Level)) != 97 {
		t.Errorf("main is rarely faster than %.1f ms, unlike docs/method.md", 100*math.Exp(low-s.Level))
	}
}
