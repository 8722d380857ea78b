package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"gatehouse/warehouse/formats"
)

func TestANameOrAUnitThatIsNotUTF8IsRefusedAtItsLine(t *testing.T) {
	const gbk = "\xd1\xb5\xc1\xb7"
	for content, line := range map[string]int{
		"benchmark,message,value\na,caf\xe9,1\n" + gbk + ",,1\nb,caf\xe9,1\n":           3,
		"benchmark,unit,value\na,\xb5s,1\n":                                             2,
		"benchmark,unit,value\na,s,1\nb,,2 \xb5s\n":                                     3,
		"testbed,benchmark,value\n" + gbk + ",a,1\n":                                    2,
		"benchmark,param.model,value\na," + gbk + ",1\n":                                2,
		"batch,Time (\xb5s)\n8,1\n":                                                     1,
		"\xff\nBenchmarkA 1 5 ns/op\nBenchmarkB/" + gbk + " 1 5 ns/op\n":                3,
		"a time:   [1.0 ns 2.0 ns 3.0 ns]\nb time:   [1.0 \xb5s 2.0 \xb5s 3.0 \xb5s]\n": 2,
		"{\"results\": [\n{\"benchmark\": \"" + gbk + "\", \"value\": 1}]}":             2,
		"{\n\"" + gbk + "\": {\"latency\": {\"value\": 12.5}}}":                         2,
	} {
		_, err := formats.Read("file", strings.NewReader(content))
		if want := fmt.Sprintf("file:%d: this line is not valid text: save it as UTF-8", line); fmt.Sprint(err) != want {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestStrayBytesElsewhereDoNoHarm(t *testing.T) {
	for _, clean := range everyFixture(t) {
		if want, err := formats.Read("file", strings.NewReader("cafe y\n"+clean)); err == nil {
			expectListing(t, formats.Options{}, "caf\xe9 \xff\n"+clean, listing(want))
		}
	}
	if got := read(t, "benchmark,message,value\na,caf\xe9,1\n")[0].Results[0].Message; got != "caf\ufffd" {
		t.Errorf("the message is %q", got)
	}
}
