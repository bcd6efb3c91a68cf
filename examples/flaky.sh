#!/usr/bin/env bash
# Is a test flaky, and how many clean runs would show that a fix has worked?
set -euo pipefail
runs=${1:-examples/data/runs.csv}

failures() { cut -d, -f2 "$runs" | probcli mle bernoulli --header --success-label fail "$@"; }

rate=$(failures -q)
echo "It fails at a rate of $rate."

if failures -q --side lower --check 'low.p > 1%' >/dev/null; then
  needed=$(probcli dist binomial --p "$rate" --ge 1 --solve n --target 95% -q)
  echo "That is surely over 1%. After a fix, $needed clean runs in a row would show that it is gone."
else
  echo "It could still be under 1%."
fi
