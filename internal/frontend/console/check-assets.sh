#!/usr/bin/env bash
# Lints the console's script and styles, and checks the script's types. It needs Node.js.
set -euo pipefail
cd "$(dirname "$0")"

npx --yes @biomejs/biome@2.6.13 lint --error-on-warnings --skip=style/noDescendingSpecificity assets/*.js assets/*.css
npx --yes --package typescript@7.1.2 tsc --allowJs --checkJs --strict --noEmit --target es2022 --lib es2022,dom,dom.iterable assets/*.js
