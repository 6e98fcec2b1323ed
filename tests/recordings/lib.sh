# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites that read what the guests have recorded. They share one folder, $made, with a
# folder in it for each guest.
# shellcheck source=tests/host-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../host-lib.sh"
made=$(mktemp -d)
trap 'rm -rf "$made"' EXIT
cp "$top"/tests/recordings/{record,read}.sh "$made"

edit() { "$top/tests/recordings/edit.pl" "$@"; }

# make_recordings NAME...: in each guest that is being tested.
make_recordings() {
	for guest in $ARCHES; do
		(cd "$made" && in_guest "$guest" <<<"mkdir $guest; cd $guest; ../record.sh $*") || return
	done
}

# as_compressed2 <PIPE: as a newer perf would have written it.
as_compressed2() {
	# shellcheck disable=SC2016 # Perl's variables
	edit '($type, $body) = (83, u64(length $body) . $body . "\0" x (-length($body) % 8)) if $type == 81'
}
