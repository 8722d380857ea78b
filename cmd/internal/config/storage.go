package config

// Storage are the keys of the shared store.
type Storage struct {
	Store string `yaml:"store"`
	// ShareCredentials leaves the store's AWS variables to the measured code.
	ShareCredentials bool `yaml:"share_credentials"`
}
