package history

import (
	"cmp"
	"context"
	"slices"

	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// pastSource reads a long history in parts, and lets go of the warehouse between
// them, so that a job with results to store never waits for all of it.
type pastSource struct {
	read      reader
	runs      []result.Run
	decisions []result.Decision
}

const runsAtOnce = 250

func (s *pastSource) Catalog(context.Context) ([]result.Run, error) { return s.runs, nil }

func (s *pastSource) Decisions(context.Context) ([]result.Decision, error) { return s.decisions, nil }

func (s *pastSource) History(ctx context.Context, ids []string) (whole result.History, err error) {
	places := map[[2]string]int{}
	for some := range slices.Chunk(ids, runsAtOnce) {
		var part result.History
		if err := s.read(ctx, func(w *warehouse.Warehouse) (err error) {
			part, err = w.History(ctx, some)
			return err
		}); err != nil {
			return whole, err
		}
		for _, track := range part.Tracks {
			key := [2]string{track.Key(), track.Unit}
			if _, known := places[key]; !known {
				places[key], whole.Tracks = len(whole.Tracks), append(whole.Tracks, result.Track{Series: track.Series, Unit: track.Unit})
			}
			extend(&whole.Tracks[places[key]], track, len(whole.Runs))
		}
		whole.Runs = append(whole.Runs, part.Runs...)
	}
	return whole, nil
}

// extend adds a track whose runs come after so many others.
func extend(whole *result.Track, later result.Track, after int) {
	whole.Better, whole.Restates = cmp.Or(later.Better, whole.Better), later.Restates
	whole.Values, whole.CVs = append(whole.Values, later.Values...), append(whole.CVs, later.CVs...)
	for _, run := range later.Runs {
		whole.Runs = append(whole.Runs, after+run)
	}
	for _, run := range later.Disturbed {
		whole.Disturbed = append(whole.Disturbed, after+run)
	}
}
