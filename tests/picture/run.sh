#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Records real programs, tries the clicks of their flame graph in Chromium, and takes its picture.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"
cd "$top"
need chromium
mkdir "$tmp/work"
HOST=1 SERVERS=1 ICOUNT=1 DIR=$tmp/work SCRIPT=tests/picture/scene.sh scripts/guest.sh run

browse() {
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --hide-scrollbars '--window-size=1200,520')
	[ "$(id -u)" != 0 ] || options+=(--no-sandbox)
	chromium "${options[@]}" --user-data-dir="$tmp/chromium" "$@" 2>/dev/null
}

for page in page change; do
	{ cat "$tmp/work/$page.html"; echo '<script>'; cat tests/picture/clicks.js; echo '</script>'; } >"$tmp/tried.html"
	verdict=$(browse --dump-dom "file://$tmp/tried.html" | sed -n 's/.*<title>\(.*\)<.title>.*/\1/p')
	[ "$verdict" = passed ] || die "$page.html: $verdict"
done
browse --screenshot="$top/docs/flame-graph.png" "file://$tmp/work/page.html"
say "The clicks work. Wrote docs/flame-graph.png"
