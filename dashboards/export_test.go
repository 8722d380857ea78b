package dashboards

import "gatehouse/dashboards/internal/trends"

// WeekOf is NewWeek for the histories of package pasttest.
func WeekOf(m trends.Mainline) Week { return Week{trends.Of(m)} }
