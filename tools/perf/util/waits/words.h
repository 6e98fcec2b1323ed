/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_WAITS_WORDS_H
#define __PERF_WAITS_WORDS_H

#include "waits.h"

/* More would not be on a screen beside the notes. */
#define WAITS_SUMMARY_LINES	16
/* What is at rest is listed only while the summary is shorter than this. */
#define WAITS_RESTING_LINES	10

const char *waits__duration(struct waits *waits, u64 ns);
const char *waits__clip(struct waits *waits, const char *text, size_t most);
const char *waits__gist(struct waits *waits, const char *words);
const char *waits__shape(struct waits *waits, const char *text);
const char *waits__name(struct waits *waits, const char *comm, const char *command);
const char *waits__short_command(struct waits *waits, const char *command);

#endif /* __PERF_WAITS_WORDS_H */
