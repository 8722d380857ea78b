package config

import "gatehouse/runners"

// Serving are the keys of the serving suite.
type Serving struct{}

func (Serving) runner() runners.Serving { return runners.Serving{} }
