// Package plainjson writes JSON for files, terminals and CI logs, where <, > and & need no escape.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// Marshal returns a value on one line, without its end.
func Marshal(value any) ([]byte, error) {
	encoded, err := encode(value, "")
	return bytes.TrimSpace(encoded), err
}

// Write writes a value and a line's end. With no indent it is all one line.
func Write(w io.Writer, value any, indent string) error {
	encoded, err := encode(value, indent)
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}

func encode(value any, indent string) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	// In a job's log the runner would obey this anywhere in a line.
	return bytes.ReplaceAll(encoded.Bytes(), []byte("##["), []byte(`##\u005b`)), err
}
