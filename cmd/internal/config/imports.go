package config

// Imports are the keys that say how to read files in no known format.
type Imports struct{}
