package explorer

import (
	"math"
	"strconv"
)

// figures are written with 12 digits, which leaves out the rounding errors of a change of unit.
type figures []float64

func (f figures) MarshalJSON() ([]byte, error) { return figuresWith(f, 12), nil }

// figuresWith keeps whole numbers exact, and writes null for what is not finite.
func figuresWith(f figures, digits int) []byte {
	return listOf(f, func(text []byte, value float64) []byte {
		switch {
		case math.IsNaN(value) || math.IsInf(value, 0):
			return append(text, "null"...)
		case value == math.Trunc(value) && math.Abs(value) < 1<<53:
			return strconv.AppendInt(text, int64(value), 10)
		}
		return strconv.AppendFloat(text, value, 'g', digits, 64)
	})
}

// listOf writes a JSON array.
func listOf[T any](items []T, appendItem func([]byte, T) []byte) []byte {
	text := append(make([]byte, 0, 2+12*len(items)), '[')
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendItem(text, item)
	}
	return append(text, ']')
}

// curve has every stored point. A chart thins it only to draw it.
type curve struct {
	Axis string  `json:"axis,omitempty"`
	X    figures `json:"x"`
	Y    figures `json:"y"`
}

func curveOf(axis string, x, y []float64) *curve {
	if len(x) == 0 {
		return nil
	}
	return &curve{axis, x, y}
}
