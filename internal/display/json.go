package display

import (
	"bytes"
	"encoding/json"
	"io"
)

// MarshalJSON returns a value on one line, without its end.
func MarshalJSON(value any) ([]byte, error) {
	encoded, err := encodeJSON(value, "")
	return bytes.TrimSpace(encoded), err
}

// WriteJSON writes a value and a line's end. With no indent it is all one line.
func WriteJSON(w io.Writer, value any, indent string) error {
	encoded, err := encodeJSON(value, indent)
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}

func encodeJSON(value any, indent string) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	// In a job's log the runner would obey this anywhere in a line.
	return bytes.ReplaceAll(encoded.Bytes(), []byte("##["), []byte(`##\u005b`)), err
}
