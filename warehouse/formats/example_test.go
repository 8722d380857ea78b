package formats_test

import (
	"fmt"
	"strings"

	"gatehouse/warehouse/formats"
)

func ExampleRead() {
	runs, err := formats.Read("results.csv", strings.NewReader("benchmark,unit,value\ntrain/step,ms,410\ntrain/step,ms,412\ntrain/step,ms,460\n"))
	if err != nil {
		panic(err)
	}
	res := runs[0].Results[0]
	fmt.Println(res.Series, *res.Value, res.Unit, res.Better, len(res.Samples))
	// Output: train/step time 0.412 s lower 3
}
