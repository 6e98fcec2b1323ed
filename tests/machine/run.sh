#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make test-machine: installs the packages on a Debian system, and runs each script of suites/ on a
# copy of that. "selftests" is one more suite: the kselftests, on 64 CPUs.
#
# A suite's line "# machine: ..." has settings for boot.sh. If it needs reboots, its cases are
# named case_boot1_*, case_boot2_* and so on.
# shellcheck source=tests/suites.sh
. "$(dirname "$0")/../suites.sh"
machine=$cache/machine here=$top/tests/machine logs=$top/build/machine-logs
export KIT=$tmp/kit DIR='' TIMEOUT=${TIMEOUT:-3600}
names=" $(basename -s .sh -a "$here"/suites/*.sh | xargs) selftests "
asked=${TESTS:-$names}
for name in ${asked//,/ }; do
	[[ $names == *" $name "* ]] || die "no suite is called '$name'. There are:$names"
done

wanted() { [[ " ${asked//,/ } " == *" $1 "* ]]; }

# What the machine has in /opt.
make_kit() {
	local programs=$cache/series/tests-x86_64-deb
	mkdir -p "$KIT"/{selftests,modules,shell,project/build}
	find "$programs" -maxdepth 1 -type f -executable -exec cp -t "$KIT/selftests" {} +
	cp "$programs"/built_modules/*.ko "$KIT/modules"
	cp -r tools/perf/tests/shell/lib "$KIT/shell"
	cp -r "$here"/{suites,lib.sh} tests/guest-prelude.sh "$KIT"
	cp -r README.md docs "$KIT/project"
	cp -r "$machine/deb" "$KIT/project/build"
}

# copy_disk FROM TO
copy_disk() { qemu-img create -q -f qcow2 -F qcow2 -b "$1" "$2"; }

# boot_suite NAME DISK
boot_suite() {
	local suite=$here/suites/$1.sh job=$tmp/$1.job settings boot
	read -ra settings < <(sed -n 's/^# machine: //p' "$suite"; echo)
	for boot in $(sed -En 's/^(case_boot[0-9]_).*/\1/p' "$suite" | sort -u | grep . || echo case_); do
		echo "CASES=^$boot /opt/suites/$1.sh" >"$job"
		env "${settings[@]}" DISK="$2" SCRIPT="$job" "$here/boot.sh" || failed=1
	done
	[ -z "${failed:-}" ]
}

boot_selftests() {
	local name command
	cat >"$tmp/selftests.job" <<-'END'
		. /opt/guest-prelude.sh
		[ "$(nproc) $(cat /sys/devices/system/node/online)" = '64 0-1' ] || echo -n 'not '
		echo 'ok has_64_cpus_and_two_nodes'
		# The selftests expect the kernel's own default. scripts/init says why the other is needed.
		sysctl -q kernel.perf_event_paranoid=2 kernel.perf_cpu_time_max_percent=0
	END
	selftest_suites | while read -r name command; do
		echo "$command || echo \"not ok $name ended with status \$?\""
	done >>"$tmp/selftests.job"
	CPUS=64 MEM=8G DISK=$1 SCRIPT=$tmp/selftests.job "$here/boot.sh"
}

lock_cache
"$here/build.sh"
make_kit
rm -rf "$logs"
mkdir -p "$logs"

installed=$machine/installed.qcow2
if wanted install || [ ! -e "$installed" ] ||
	[ -n "$(find "$machine"/{deb,debian.qcow2} -newer "$installed")" ]; then
	rm -f "$installed"
	copy_disk "$machine/debian.qcow2" "$tmp/installed.qcow2"
	run_suite machine/install boot_suite install "$tmp/installed.qcow2"
	! grep -aq '^not ok ' "$logs/machine-install.log" || die "the packages could not be installed"
	mv "$tmp/installed.qcow2" "$installed"
fi

if wanted selftests; then
	copy_disk "$installed" "$tmp/selftests.qcow2"
	start machine/selftests boot_selftests "$tmp/selftests.qcow2"
fi
for name in $names; do
	[[ $name != @(install|selftests) ]] && wanted "$name" || continue
	copy_disk "$installed" "$tmp/$name.qcow2"
	start "machine/$name" boot_suite "$name" "$tmp/$name.qcow2"
done
sum_up
