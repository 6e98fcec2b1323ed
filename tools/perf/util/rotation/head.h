/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ROTATION_HEAD_H
#define __PERF_ROTATION_HEAD_H

#include <stdbool.h>

bool file_head__possible(void);
int file_head__take(void);

#endif /* __PERF_ROTATION_HEAD_H */
