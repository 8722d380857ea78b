package page

import (
	_ "embed" // the style of an answer
	"fmt"
	"strings"
)

//go:embed static/tones.css
var toneStyle string

// toned adds the style that the pages which begin with an answer share.
func (b Bundle) toned() Bundle { return Bundle{b.Script, b.Style + toneStyle} }

// sparkline fits heights from 0 to 1 into a box of 100 by 20, as the points of a polyline.
func sparkline(heights []float64) string {
	if len(heights) < 2 {
		return ""
	}
	points := make([]string, len(heights))
	for i, height := range heights {
		points[i] = fmt.Sprintf("%d,%.1f", 100*i/(len(heights)-1), 20*(1-height))
	}
	return strings.Join(points, " ")
}
