/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PRINTABLE_H
#define __PERF_PRINTABLE_H

#include <stdio.h>

/* These return @text, or else a copy that lasts until this thread's next call. */
const char *printable(const char *text);
const char *printable_comm(const char *text);

void printable__mask(char *text, const char *keep);
void json__put_string(const char *text, FILE *out);

#endif /* __PERF_PRINTABLE_H */
