# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites that run this machine's programs, in the guest of HOST=1.
# shellcheck source=tests/host-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/host-lib.sh"
export HOST=1 SERVERS=1

# on_host <SCRIPT: as in_guest, with the servers installed and the checks of cases.sh at hand.
on_host() {
	need_guest x86_64
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
	[ "${DEBUG:-}" != 1 ] || skip "the debug kernel is too slow for real programs"
	{ echo '. /opt/shell/lib/cases.sh'; cat; } >.on-host
	in_guest x86_64 <.on-host
}
