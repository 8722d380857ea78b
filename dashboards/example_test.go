package dashboards_test

import (
	"fmt"
	"log"
	"regexp"
	"strings"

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
