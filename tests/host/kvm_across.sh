#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf kvm stat report gives the same on every machine, whichever one made the recording.
# build: ARCH=$host scripts/build.sh perf
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"
# shellcheck source=tools/perf/tests/shell/lib/kvm_exits.sh
. "$top/tools/perf/tests/shell/lib/kvm_exits.sh"
perf=$top/build/perf
forms='data pipe'

# Prints a script that reports on ARCH's recordings, into ARCH.FORM.on-READER.
reports_on() {
	local form options variants=('--key time' '--vcpu 5')
	[ "$1" != x86_64 ] || variants+=('--event '{ioport,mmio,msr})
	for form in $forms; do
		for options in "${variants[@]}"; do
			echo "perf kvm -i $1.$form stat report -f --stdio $options >>$1.$form.on-$2 2>&1"
		done
	done
}

recordings_of() {
	echo '. /opt/shell/lib/cases.sh; . /opt/shell/lib/kvm_exits.sh; need_kvm_exits'
	echo "record_exits $1.data"
	[[ $forms != *pipe* ]] || echo "record_exits - | cat >$1.pipe"
	reports_on "$1" "$1"
}

case_each_guest_reads_the_other() {
	local form
	need_guest x86_64
	need_guest s390
	recordings_of x86_64 | in_guest x86_64
	{ recordings_of s390; reports_on x86_64 s390; } | in_guest s390
	reports_on s390 x86_64 | in_guest x86_64

	for form in $forms; do
		has "s390.$form.on-x86_64" ' SIGP external call +52 '
		has "x86_64.$form.on-s390" ' 0x10:POUT +65 '
		diff "s390.$form".on-{s390,x86_64}
		diff "x86_64.$form".on-{x86_64,s390}
	done
}

# Probes stand in for the tracepoints of architectures that have no guest with KVM here, or that
# have no guest at all. dd passes these four functions in turn, once for each block.
stand_ins() {
	cat <<-'END'
		# stand_in NAME 'SYSTEM/EVENT FIELD...'...
		stand_in() {
			local functions=(vfs_read read_zero vfs_write write_null) i=0 event options=()
			: >/sys/kernel/tracing/kprobe_events
			for event in "${@:2}"; do
				echo "p:${event%% *} ${functions[i++]} size=\$arg3 ${event#* }" >>/sys/kernel/tracing/kprobe_events
				event=${event%% *}
				options+=(-e "${event/\//:}" --filter 'size == 77')
			done
			perf record -q --no-buildid -o "$1" "${options[@]}" -- dd if=/dev/zero of=/dev/null bs=77 count=9 status=none
		}
		stand_in aarch64 'kvm/kvm_entry vcpu_pc=\0' 'kvm/kvm_exit ret=\2:s32 esr_ec=\0x16:u32'
		stand_in riscv64 'kvm/kvm_entry pc=\0' 'kvm/kvm_exit scause=\21'
		stand_in loongarch64 'kvm/kvm_enter vcpu_id=\0:u32' 'kvm/kvm_exit reason=\22:u32' \
			'kvm/kvm_exit_gspr inst_word=\0x06488000:u32' 'kvm/kvm_reenter vcpu_id=\0:u32'
		stand_in ppc64le 'kvm_hv/kvm_guest_enter vcpu_id=\0:s32' 'kvm_hv/kvm_guest_exit trap=\0xc00:s32' \
			'kvm_hv/kvm_hcall_enter req=\0xe0' 'kvm_hv/kvm_hcall_exit ret=\0'
		stand_in x86_64 'kvm/kvm_entry vcpu_id=\0:u32' 'kvm/kvm_exit exit_reason=\12:u32 isa=\1:u32'
	END
}

# replace_in_header FILE REGEX STRING: its strings have a length before them, and are padded to 64.
replace_in_header() {
	perl -0777 -pi -e 'BEGIN { ($old, $new) = splice @ARGV, 1 }
		s/(?<=\x40\0\0\0)(?=$old\0).{64}/pack "a64", $new/se or die "no $old in the header"' "$@"
}

# set_elf_machine FILE NUMBER: perf 7.3 has it in feature 33.
set_elf_machine() {
	perl -0777 -pi -e 'BEGIN { $machine = pop }
		my ($data, $size, $features) = unpack "x40 (QQ x16 Q)<", $_;
		next unless $features >> 33 & 1;
		my $entry = $data + $size + 16 * unpack "%b*", pack "Q", $features & (1 << 33) - 1;
		substr($_, unpack("Q<", substr $_, $entry), 4) = pack "L<", $machine' "$@"
}

# decodes FILE EVENT ROW: here, and later in the s390 guest.
decodes() {
	local found
	"$perf" kvm -i "$1" stat report -f --stdio --event "$2" >"$1.$2" 2>&1
	found=$(counts "$1.$2")
	# The samples show whether the recording lacks one, or the decoder has passed it over.
	[ "$found" = "$3" ] || { cat "$1.$2"; "$perf" script -f -i "$1" --ns -F cpu,time,event; }
	equal "$found" "$3"
	echo "perf kvm -i $1 stat report -f --stdio --event $2 2>&1 | diff $1.$2 -" >>same-there
}

case_header_picks_the_decoders_of_every_architecture() {
	local machine riscv_prefix=EXC_ mips=mips64
	local -A elf_machines=([aarch64]=183 [riscv64]=243 [loongarch64]=258 [ppc64le]=21 [mips64]=8)
	[ "$BASE" != 6.12 ] || riscv_prefix='' mips=mips
	need_guest s390
	stand_ins | in_guest x86_64
	cp aarch64 mips64
	for machine in "${!elf_machines[@]}"; do
		replace_in_header "$machine" x86_64 "$machine"
		set_elf_machine "$machine" "${elf_machines[$machine]}"
	done
	replace_in_header x86_64 '(?:AuthenticAMD|GenuineIntel),[\d,]+' CentaurHauls,7,59,0

	decodes aarch64 vmexit '9 HVC64'
	decodes riscv64 vmexit "9 ${riscv_prefix}LOAD_GUEST_PAGE_FAULT"
	decodes loongarch64 vmexit '9 Idle'
	decodes ppc64le vmexit '8 SYSCALL'
	decodes ppc64le hcall '9 H_CEDE'
	decodes x86_64 vmexit '8 HLT'
	refuses "does not support the $mips architecture" "$perf" kvm -i mips64 stat report -f --stdio
	in_guest s390 <same-there
}

run_cases
