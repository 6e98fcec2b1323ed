// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <string.h>

#include "debug.h"
#include "tests.h"
#include "tool.h"

/* Tools live on the stack, so what perf_tool__init() leaves out is whatever was there. */
static int test__tool_defaults(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	size_t used = offsetof(struct perf_tool, dont_split_sample_group) + sizeof(bool);
	struct perf_tool zeroes, ones;

	memset(&zeroes, 0, sizeof(zeroes));
	memset(&ones, 1, sizeof(ones));
	perf_tool__init(&zeroes, /*ordered_events=*/false);
	perf_tool__init(&ones, /*ordered_events=*/false);

	TEST_ASSERT_VAL("a callback or flag is not set", !memcmp(&zeroes, &ones, used));
	return TEST_OK;
}

DEFINE_SUITE("Defaults of a perf_tool", tool_defaults);
