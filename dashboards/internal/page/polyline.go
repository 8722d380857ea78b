package page

import (
	"fmt"
	"strings"
)

// polyline fits heights from 0 to 1 into a box of 100 by 20, as the points of an SVG line.
func polyline(heights []float64) string {
	if len(heights) < 2 {
		return ""
	}
	points := make([]string, len(heights))
	for i, height := range heights {
		points[i] = fmt.Sprintf("%d,%.1f", 100*i/(len(heights)-1), 20*(1-height))
	}
	return strings.Join(points, " ")
}
