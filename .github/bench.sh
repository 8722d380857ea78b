#!/usr/bin/env bash
# Times a gatehouse binary as it loads a history of 2,000 series and judges a run against it.
set -euo pipefail
binary=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# results FIRST LAST prints those commits' results, with noise that repeats.
results() {
  awk -v first="$1" -v last="$2" 'BEGIN {
    print "commit,benchmark,unit,value"
    for (commit = first; commit <= last; commit++)
      for (series = 1; series <= 2000; series++)
        printf "%07x,kernel%d,us,%.3f\n", commit, series, (100 + series) * (1 + sin(commit * series) / 200)
  }'
}

timed() {
  local start
  start=$(date +%s%N)
  # The job's variables would make this part of the job.
  env -i PATH="$PATH" "$binary" "$@" --testbed bench >/dev/null
  echo "$1,ns,$(($(date +%s%N) - start))"
}

results 1 30 >history.csv
results 31 31 >change.csv
echo benchmark,unit,value
timed ingest history.csv
timed gate change.csv --html report.html
