package signals

import (
	"cmp"
	"math"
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

// Extend adds a point, or merges it into the last if that covers fewer seconds than width.
func (t Track) Extend(next Point, width float64) Track {
	if len(t) == 0 {
		return Track{next}
	}
	last, from := &t[len(t)-1], 0.0
	if len(t) > 1 {
		from = t[len(t)-2].Seconds
	}
	if last.Seconds-from >= width {
		return append(t, next)
	}
	if next.Seconds > from {
		last.Value += (next.Value - last.Value) * (next.Seconds - last.Seconds) / (next.Seconds - from)
	}
	last.Seconds = next.Seconds
	return t
}

// Coarsen merges points until each but the last covers width seconds. Means are kept.
func (t Track) Coarsen(width float64) (coarse Track) {
	for _, point := range t {
		coarse = coarse.Extend(point, width)
	}
	return coarse
}

// WithoutStub merges a last point that covers fewer seconds than shortest, in
// which one event would look like a high rate.
func (t Track) WithoutStub(shortest float64) Track {
	last := len(t) - 1
	if last < 1 || t[last].Seconds-t[last-1].Seconds >= shortest {
		return t
	}
	return slices.Clone(t[:last]).Extend(t[last], math.Inf(1))
}

// Thin leaves about so many points at the most, and one of a constant.
func (t Track) Thin(most int) Track {
	switch {
	case len(t) == 0:
		return t
	case !slices.ContainsFunc(t, func(p Point) bool { return p.Value != t[0].Value }):
		return t[len(t)-1:]
	case len(t) <= most:
		return t
	}
	return t.Coarsen(t[len(t)-1].Seconds / float64(most))
}

// Readings reverses Tracks.
func (t Track) Readings(key Key) []result.Reading {
	readings := make([]result.Reading, len(t))
	for i, point := range t {
		readings[i] = result.Reading{Seconds: point.Seconds, Source: key.Source, Signal: key.Signal, Value: point.Value}
	}
	return readings
}
