# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites in tests/host/, which are made of cases as perf's own are.
top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# Cases get a $HOME of their own, so settle where the cache is first.
O=$(realpath -m "${O:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-series}")
export O
# shellcheck source=scripts/bases.sh
. "$top/scripts/bases.sh"
BASE=${BASE:-$default_base}
cache=$(shared=$O cache_of "$BASE")
# shellcheck source=tools/perf/tests/shell/lib/cases.sh
. "$top/tools/perf/tests/shell/lib/cases.sh"

need_guest() { [[ " $ARCHES " == *" $1 "* ]] || skip "ARCH= leaves out the $1 guest"; }

# in_guest ARCH <SCRIPT: runs it under 'set -e' and pipefail, with the case's folder as its own.
in_guest() {
	need_guest "$1"
	local script=.job.$BASHPID
	cat "$top/tests/guest-prelude.sh" >"$script"
	echo 'set -e -o pipefail' >>"$script"
	cat >>"$script"
	ARCH=$1 SCRIPT=$script DIR=. "$top/scripts/guest.sh" run
}

vmlinux_of() { echo "$cache/series/kernel-$1$([ "${DEBUG:-}" != 1 ] || echo -debug)/vmlinux"; }
