// SPDX-License-Identifier: GPL-2.0
/* Writing to the parameter "call" fires a tracepoint whose fields are narrower than an int. */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "narrow.h"

static int fire(const char *value, const struct kernel_param *param)
{
	trace_narrow_fields(-12);
	return 0;
}
module_param_call(call, fire, NULL, NULL, 0200);

MODULE_DESCRIPTION("Narrow signed fields for perf to print");
MODULE_LICENSE("GPL");
