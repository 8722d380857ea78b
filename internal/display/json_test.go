package display_test

import (
	"encoding/json"
	"testing"

	"gatehouse/internal/display"
)

func TestTextStaysReadableAndCommandsNoRunner(t *testing.T) {
	for name, want := range map[string]string{
		"add<float> & more": `"add<float> & more"`,
		`\###[error]boom`:   `"\\###\u005berror]boom"`,
	} {
		encoded, err := display.MarshalJSON(name)
		if err != nil || string(encoded) != want {
			t.Errorf("got %s, %v; want %s", encoded, err, want)
		}
		var decoded string
		if err := json.Unmarshal(encoded, &decoded); err != nil || decoded != name {
			t.Errorf("%s reads back as %q, %v", encoded, decoded, err)
		}
	}
}
