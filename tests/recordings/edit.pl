#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0
# edit.pl CODE <recording >edited: runs CODE for each record of a file or pipe of either byte order.
#
# CODE sees $offset, and may change $type, $misc and $body. In a pipe it may change the length of
# $body too, and set $before to further records. $size overrides what the header says.
use strict;
use warnings;

our ($type, $misc, $body, $offset, $size, $before);
my $data = do { local $/; <STDIN> };
my $order = substr($data, 0, 8) eq 'PERFILE2' ? '<' : '>';

sub u32 { pack "L$order", @_ }
sub u64 { pack "Q$order", @_ }
sub get { unpack "$_[0]$order", substr($_[1], $_[2] // 0) }
sub record { pack("(L S S)$order", $_[0], 0, 8 + length $_[1]) . $_[1] }

my $code = eval "sub { $ARGV[0] }" or die $@;
my $end = length $data;
$offset = 16;
if (get('Q', $data, 8) != 16) {
	$offset = get('Q', $data, 40);
	$end = $offset + get('Q', $data, 48);
}

print substr($data, 0, $offset);
while ($offset < $end) {
	($type, $misc, my $length) = unpack "(L S S)$order", substr($data, $offset, 8);
	$body = substr($data, $offset + 8, $length - 8);
	# The tracepoint formats follow their record.
	my $formats = $type == 66 ? substr($data, $offset + $length, get('L', $body)) : '';
	($size, $before) = (undef, '');
	$code->();
	print $before, pack("(L S S)$order", $type, $misc, $size // 8 + length $body), $body, $formats;
	$offset += $length + length $formats;
}
print substr($data, $end);
