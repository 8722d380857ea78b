package warehouse

import "gatehouse/warehouse/internal/objects"

// Backend lets a test put something of its own between a link and its store.
func (l *Link) Backend() *objects.Store { return &l.fleet.Store }
