#!/bin/sh
# Prints runs of main, as JSON lines, from three hosts with a card each in turn. The third is 12% slower.
# With an argument, it prints one run of a change on that host instead.
run() {
  printf '{"id": "r%s", "commit": "c%s", "branch": "%s", "testbed": "rig", "time": "2026-01-%02dT00:00:00Z", "host": "node%s", ' "$1" "$1" "$3" "$1" "$2"
  printf '"devices": [{"model": "H100", "id": "GPU-%s5e1f"}], ' "$2"
  printf '"results": [{"benchmark": "step", "unit": "ms", "value": %s.%s}]}\n' $((100 + ($2 == 2) * 12)) $(($1 * 7 % 5))
}
if [ $# -gt 0 ]; then
  run 28 "$1" change
  exit
fi
for day in $(seq 15); do
  run "$day" $((day % 3)) main
done
