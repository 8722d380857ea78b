package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Storage are the keys of the shared store.
type Storage struct {
	Store string `yaml:"store" help:"The fleet's shared store: s3://BUCKET/PREFIX, or a folder."`
	// ShareCredentials leaves the store's AWS variables to the measured code.
	ShareCredentials bool `yaml:"share_credentials" help:"Let measured code inherit the store's credentials."`
}

// notAPath matches a URL, and what warehouse.NewLink refuses as a slip.
var notAPath = regexp.MustCompile(`^([\w.@-]+:|\$)|://`)

// StoreAddress makes a folder's path absolute, from dir. It is empty for no store.
func StoreAddress(written, dir string) string {
	address := strings.TrimPrefix(strings.TrimSpace(written), "file://")
	if rest, ok := strings.CutPrefix(address, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	switch {
	case address == "" || strings.EqualFold(address, "none"):
		return ""
	case notAPath.MatchString(address):
		return address
	case filepath.IsAbs(address):
		return filepath.Clean(address)
	}
	return filepath.Join(dir, address)
}
