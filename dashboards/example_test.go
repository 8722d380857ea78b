package dashboards_test

import (
	"fmt"
	"log"
	"regexp"
	"strings"
	"time"

	"gatehouse/dashboards"
	"gatehouse/gate"
)

func ExampleWriteReport() {
	verdict := &gate.Verdict{Outcome: gate.Pass, Branch: "main"}

	var page strings.Builder // usually a file
	if err := dashboards.WriteReport(&page, verdict); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`<title>.*</title>`).FindString(page.String()))
	// Output: <title>No baseline yet: nothing was compared · gatehouse · main</title>
}

func ExampleNewWeek() {
	week := dashboards.NewWeek(dashboards.Mainline{Now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}) // usually with baselines and runs
	fmt.Println(strings.Split(week.Markdown(60_000), "\n")[0])
	// Output: ## Performance from 2026-05-25 to 2026-06-01
}
