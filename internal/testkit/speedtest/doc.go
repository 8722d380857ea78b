// Package speedtest holds the benchmarks that time the built command beside
// DuckDB's CLI and benchstat. docs/performance.md has their figures.
package speedtest
