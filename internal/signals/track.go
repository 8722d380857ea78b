package signals

import (
	"cmp"
	"slices"
	"sort"

	"gatehouse/warehouse/result"
)

// Key names one signal of one source.
type Key struct{ Source, Signal string }

// Compare orders keys by source, then signal.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Source, other.Source), cmp.Compare(k.Signal, other.Signal))
}

// Point is a signal's mean from the Point before it, or from zero, to Seconds.
type Point struct{ Seconds, Value float64 }

// Track is one signal over time.
type Track []Point

// Tracks sorts readings out by source and signal.
func Tracks(readings []result.Reading) map[Key]Track {
	tracks := map[Key]Track{}
	for _, r := range readings {
		key := Key{r.Source, r.Signal}
		tracks[key] = append(tracks[key], Point{r.Seconds, r.Value})
	}
	for _, track := range tracks {
		slices.SortStableFunc(track, func(a, b Point) int { return cmp.Compare(a.Seconds, b.Seconds) })
	}
	return tracks
}

// Mean weighs the points by how much of a span each covers. The zero span is
// the whole run. It is not known for a span after the last point.
func (t Track) Mean(span result.Span) (mean float64, known bool) {
	if len(t) == 0 {
		return 0, false
	}
	if span == (result.Span{}) {
		span.To = t[len(t)-1].Seconds
	}
	first := sort.Search(len(t), func(i int) bool { return t[i].Seconds >= span.From })
	if first == len(t) {
		return 0, false
	}
	from, covered, offset := span.From, 0.0, 0.0
	for _, point := range t[first:] {
		weight := max(0, min(point.Seconds, span.To)-from)
		// Summing differences gives a constant back exactly.
		offset, covered, from = offset+weight*(point.Value-t[first].Value), covered+weight, point.Seconds
		if from >= span.To {
			break
		}
	}
	if covered == 0 {
		return t[first].Value, true
	}
	return t[first].Value + offset/covered, true
}
