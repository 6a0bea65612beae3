#!/bin/sh
# Prints the size of ./cache as a share of a 100 MiB quota.
kib=$(du -sk cache 2>/dev/null | cut -f1)
percent=$((${kib:-0} / 1024))
printf '{"percent": %d, "summary": "The build cache is %d%% full."}\n' "$percent" "$percent"
