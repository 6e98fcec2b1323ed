#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0
# Between the patches of an older base and their two halves: patches/, and what backport/BASE/ says
# differs. docs/development.md describes the format.
#
# backport.pl join TOP BASE FOLDER [FROM]    writes that base's patches and letters to FOLDER. From
#                                            the patch FROM on, an outdated backport is no error.
# backport.pl split TOP BASE PATCH LINUX [ALONE]
#                                            carries such a patch back, which is for the tree LINUX.
#                                            With ALONE, patches/ stays as it is.
use strict;
use warnings;
use Digest::SHA qw(sha1_hex);
use File::Basename qw(basename);

my ($command, $top, $base, @arguments) = @ARGV;
my ($shared, $backport) = ("$top/patches", "$top/backport/$base");

sub slurp {
	my ($path) = @_;
	open my $file, '<', $path or return '';
	local $/;
	return <$file> // '';
}

sub spill {
	my ($path, $text) = @_;
	open my $file, '>', $path or die "error: $path: $!\n";
	print $file $text;
	close $file or die "error: $path: $!\n";
}

sub names_in {
	opendir my $folder, $_[0] or die "error: $_[0]: $!\n";
	return grep { /\.(patch|txt)$/ } readdir $folder;
}

# A file that is missing reads as one that says nothing.
sub read_patch {
	my ($message, $rest) = split /^---\n/m, slurp($_[0]), 2;
	my ($fields, @diffs) = split /^(?=diff --git )/m, "\n" . ($rest // '');
	my %patch = (message => $message // '', hunks => {});

	$patch{$_} = [$fields =~ /^$_: (.*)$/mg] for qw(Adds Omits Replaces);
	for (@diffs) {
		my ($head, @hunks) = split /^(?=@@ )/m;
		my ($file) = $head =~ m{^diff --git a/(\S+)};
		push @{$patch{hunks}{$file}}, @hunks;
	}
	return \%patch;
}

sub format_patch {
	my ($patch) = @_;
	my $text = "$patch->{message}---\n";

	for my $field (qw(Adds Omits Replaces)) {
		$text .= "$field: $_\n" for @{$patch->{$field} // []};
	}
	return $text . format_hunks($patch->{hunks});
}

sub format_hunks {
	my ($hunks) = @_;
	return join '', map { ("diff --git a/$_ b/$_\n--- a/$_\n+++ b/$_\n", @{$hunks->{$_}}) }
		grep { @{$hunks->{$_}} } sort keys %$hunks;
}

# By what it changes, so that the name outlives a change of its place or its context.
sub hunk_name {
	my ($file, $hunk) = @_;
	return "$file " . substr sha1_hex($hunk =~ /^[-+].*\n/mg), 0, 8;
}

sub without_numbers { return $_[0] =~ s/^@@ .*$/@@/mgr }

sub except {
	my ($list, $unwanted) = @_;
	my %unwanted = map { $_ => 1 } @$unwanted;
	return grep { !$unwanted{$_} } @$list;
}

sub join_patch {
	my ($name, $may_be_outdated) = @_;
	my ($new, $old) = map { read_patch("$_/$name") } $shared, $backport;
	my %replaced = map { $_ => 1 } @{$old->{Replaces}};
	my @names;

	for my $file (keys %{$new->{hunks}}) {
		push @names, map { hunk_name($file, $_) } @{$new->{hunks}{$file}};
		@{$new->{hunks}{$file}} = grep { !$replaced{hunk_name($file, $_)} } @{$new->{hunks}{$file}};
	}

	my ($outdated) = except($old->{Replaces}, \@names);
	die "error: backport/$base/$name replaces a hunk that has changed in patches/: $outdated\n" .
	    "'make tree BASE=$base PATCH=" . substr($name, 0, 4) . "' helps to mend it\n"
		if $outdated && !$may_be_outdated;

	$new->{message} = $old->{message} || $new->{message};
	$new->{Adds} = [sort(except($new->{Adds}, $old->{Omits}), @{$old->{Adds}})];
	return format_patch($new) . format_hunks($old->{hunks});
}

sub join_all {
	my ($folder, $from) = @_;
	my @left_out = map { "$_.patch" } slurp("$backport/left-out") =~ /^(\d.*)$/mg;
	my %names = map { $_ => 1 } except([names_in($shared)], \@left_out), names_in($backport);

	for my $name (sort keys %names) {
		spill("$folder/$name", $name =~ /\.txt$/ ? slurp("$backport/$name") || slurp("$shared/$name") :
							    join_patch($name, $from && $name ge $from));
	}
}

# Leaves a file alone if only its line numbers have moved.
sub update {
	my ($path, $text) = @_;
	return if without_numbers($text) eq without_numbers(slurp($path) || "---\n");

	$text eq "---\n" ? unlink $path : spill($path, $text);
	print STDERR '==> Wrote ', substr($path, length "$top/"), "\n";
}

# What both bases had in common so far stays in common.
sub share {
	my ($new, $old, $whole) = @_;
	my %differs = map { (split ' ')[0] => 1 } @{$old->{Replaces}}, keys %{$old->{hunks}};

	for my $file (grep { !$differs{$_} } keys %{$new->{hunks}}, keys %{$whole->{hunks}}) {
		my ($before, $now) = map { $_->{hunks}{$file} // [] } $new, $whole;
		$new->{hunks}{$file} = $now if without_numbers("@$before") ne without_numbers("@$now");
	}
	$new->{Adds} = [sort(except($whole->{Adds}, $old->{Adds}), @{$old->{Omits}})];
}

# Only its line number tells such a hunk where to go, and that is another base's.
sub fits_twice {
	my ($text, $hunk) = @_;
	my $lines = join '', $hunk =~ /^[- ](.*\n)/mg;
	return index($text, $lines) != rindex($text, $lines);
}

sub split_patch {
	my ($path, $linux, $alone) = @_;
	my $name = basename($path);
	my ($whole, $new, $old) = map { read_patch($_) } $path, "$shared/$name", "$backport/$name";

	if (!$alone && -e "$shared/$name") {
		share($new, $old, $whole);
		update("$shared/$name", format_patch($new));
	}

	my %own = (message => $old->{message}, hunks => $whole->{hunks}, Replaces => []);
	$own{Adds} = [except($whole->{Adds}, $new->{Adds})];
	$own{Omits} = [except($new->{Adds}, $whole->{Adds})];
	for my $file (sort keys %{$new->{hunks}}) {
		my $text = slurp("$linux/$file");
		my %wanted = map { without_numbers($_) => !fits_twice($text, $_) } @{$whole->{hunks}{$file}};
		my (%replaced, %kept);

		for my $hunk (grep { !$wanted{without_numbers($_)} } @{$new->{hunks}{$file}}) {
			push @{$own{Replaces}}, hunk_name($file, $hunk) if !$replaced{hunk_name($file, $hunk)}++;
		}
		$kept{without_numbers($_)} = !$replaced{hunk_name($file, $_)} for @{$new->{hunks}{$file}};
		$own{hunks}{$file} = [grep { !$kept{without_numbers($_)} } @{$whole->{hunks}{$file}}];
	}
	update("$backport/$name", format_patch(\%own));
}

$command eq 'join' ? join_all(@arguments) : split_patch(@arguments);
