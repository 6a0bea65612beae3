#!/bin/sh
# Deletes the files in ./cache that are more than a week old.
set -eu
deleted=$(find cache -type f -mtime +7 -print -delete)
printf '{"deleted": %d}\n' "$(printf '%s' "$deleted" | grep -c '')"
