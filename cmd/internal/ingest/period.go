package ingest

import (
	"fmt"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// period is the earliest and the latest of some files' times.
type period struct {
	first, last         time.Time
	firstPath, lastPath string
}

// add ignores a zero time.
func (p *period) add(path string, moment time.Time) {
	if moment.IsZero() {
		return
	}
	if p.first.IsZero() || moment.Before(p.first) {
		p.first, p.firstPath = moment, path
	}
	if moment.After(p.last) {
		p.last, p.lastPath = moment, path
	}
}

func (p period) length() time.Duration { return p.last.Sub(p.first) }

func (p period) String() string {
	return fmt.Sprintf("from %s to %s", p.first.Format(time.DateOnly), p.last.Format(time.DateOnly))
}
