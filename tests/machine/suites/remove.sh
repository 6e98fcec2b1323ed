#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Upgrading and removing the packages, as docs/install.md says.
# shellcheck source=tests/machine/lib.sh
. /opt/lib.sh

case_boot1_upgrade_restarts_the_service_and_removal_stops_it() {
	systemctl enable --now perf-profile
	wait_for test -s /var/lib/perf-profile/perf.data
	before=$(unit MainPID)
	apt-get install -y --reinstall /opt/project/build/deb/linux-perf-series_*.deb
	holds "$(unit MainPID) != 0 && $(unit MainPID) != $before"

	dpkg -L linux-perf-series "linux-image-$(uname -r)" | grep . | xargs -d'\n' stat -c '%F %n' |
		sed -n 's/^regular [a-z ]*//p' >/root/files
	has /root/files ^/usr/bin/perf$
	command=$(printed docs/install.md 'sudo apt purge')
	as user "echo y | $command"
	! pgrep -x perf || fail "perf still runs"
}

case_boot2_only_the_profiles_are_left() {
	uname -r >release
	has release cloud
	xargs -d'\n' ls -d </root/files >left 2>/dev/null || true
	find /boot /usr/lib/modules /etc /var/lib/{systemd,dpkg/info} -name '*-perf' -o -name '*perf-[ps][re]*' >>left
	grep -e -perf /boot/grub/grub.cfg >>left || true
	lacks left .
	equal "$(systemctl is-system-running --wait)" running
	any '/var/lib/perf-profile/perf.data.2*'
}

run_cases
