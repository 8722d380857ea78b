package text_test

import (
	"strings"
	"testing"
	"time"

	"gatehouse/warehouse/text"
)

func TestStampsInPaths(t *testing.T) {
	for path, want := range map[string]string{
		"nightly/2026-03-02/all_reduce.log":           "2026-03-02 00:00:00",
		"2026/03/02/a.log":                            "2026-03-02 00:00:00",
		"run20260302-031500.json":                     "2026-03-02 03:15:00",
		"a_20260302031500.json":                       "2026-03-02 03:15:00",
		"2026-03-02T03:15:09Z/a":                      "2026-03-02 03:15:09",
		"a_2026_03_02_0315.log":                       "2026-03-02 03:15:00",
		"a_20260302_3f2a1c9.log":                      "2026-03-02 00:00:00, 3f2a1c9",
		"a_20260302_1234567.log":                      "2026-03-02 00:00:00, 1234567",
		"20260302-1203abc/a":                          "2026-03-02 00:00:00, 1203abc",
		"2026-03-02_4096.log":                         "2026-03-02 00:00:00",
		"v2.28.3-14-g3f2a1c9/a":                       "3f2a1c9",
		"123e4567-e89b-12d3-a456-426614174000/a":      "",
		"02-03-2026/2026-13-01/x3f2a1c9/a100_bf16.gz": "",
	} {
		stamps, _ := text.Stamps(path)
		var got []string
		for _, stamp := range stamps {
			if !stamp.Time.IsZero() {
				stamp.Text = stamp.Time.Format(time.DateTime)
			}
			got = append(got, stamp.Text)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}
