#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is known about the modules probed_dwarf4 and probed_dwarf5 of the
# perf_events selftests. For use with cases.sh.
# shellcheck disable=SC2034,SC2016

export PROBED_ARGUMENTS='probed $params'
export PROBED_ARGUMENT_VALUES='byte=-3 half=-12 word=-70000 quad=-5000000000'
export PROBED_ARGUMENT_VALUES+=' ubyte=200 uhalf=65000 last=-300'

export PROBED_BITFIELDS='probed bits->low bits->middle bits->high'
PROBED_BITFIELDS+=' bits->flag bits->wide bits->nested'
export PROBED_BITFIELDS+=' bits->in_union packed->across_bytes packed->across_words'
export PROBED_BITFIELD_VALUES='low=5 middle=100 high=3000 flag=1 wide=987654321012 nested=77'
export PROBED_BITFIELD_VALUES+=' in_union=42 across_bytes=9 across_words=123456789'

# call_probed MODULE
call_probed() { echo 1 >"/sys/module/$1/parameters/call"; }

# shows FILE 'NAME=VALUE...': an event in FILE has these in a row. Unsigned values are in
# hexadecimal only if perf could see that the kernel supports it, so all are made decimal.
shows() {
	local words word line
	while read -ra words; do
		line=' '
		for word in "${words[@]}"; do
			[[ $word != *=0x* ]] || printf -v word '%s=%u' "${word%%=*}" "${word#*=}"
			line+="$word "
		done
		[[ $line != *" $2 "* ]] || return 0
	done <"$1"
	cat "$1"
	fail "$1 lacks $2"
}
