window.BENCHMARK_DATA = {
  "lastUpdate": 1773480600000,
  "entries": {
    "Go": [{"commit": {"id": "aaaaaaa"}, "date": 1773480601000, "tool": "go", "benches": [
      {"name": "BenchmarkSum (example.com/a)", "value": 5, "unit": "ns/op\t 16 B/op", "extra": "100 times\n4 procs"},
      {"name": "BenchmarkSum (example.com/a) - ns/op", "value": 5, "unit": "ns/op", "extra": "100 times\n4 procs"},
      {"name": "BenchmarkSum (example.com/a) - B/op", "value": 16, "unit": "B/op", "extra": "100 times\n4 procs"},
      {"name": "BenchmarkOld", "value": 7, "unit": "ns/op\t 2 allocs/op", "extra": "100 times"}]}],
    "Python": [{"commit": {"id": "aaaaaaa"}, "date": 1773480602000, "tool": "pytest", "benches": [{"name": "bench.py::test_save", "value": 4, "unit": "iter/sec"}]}],
    "Linux": [{"commit": {"id": "aaaaaaa"}, "date": 1773480603000, "tool": "customBiggerIsBetter", "benches": [{"name": "cache", "value": 3, "unit": "MB"}]}],
    "macOS": [{"commit": {"id": "bbbbbbb"}, "date": 1773480604000, "tool": "customBiggerIsBetter", "benches": [{"name": "cache", "value": 2, "unit": "MB"}]}]
  }
};
