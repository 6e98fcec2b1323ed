/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SCRIPT_INPUT_H
#define __PERF_SCRIPT_INPUT_H

/* The file that a perf script reads if it has no -i. */
#define SCRIPT_INPUT	"PERF_SCRIPT_INPUT"

void script_input__export(const char **argv, const char *input);

#endif /* __PERF_SCRIPT_INPUT_H */
