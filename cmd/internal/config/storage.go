package config

// Storage are the keys of the shared store.
type Storage struct{}
