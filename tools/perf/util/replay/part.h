/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPLAY_PART_H
#define __PERF_REPLAY_PART_H

#include "code-writer.h"

extern struct code_writer record_code;
extern bool record_no_replay;

#endif /* __PERF_REPLAY_PART_H */
