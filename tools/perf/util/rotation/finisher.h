/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ROTATION_FINISHER_H
#define __PERF_ROTATION_FINISHER_H

#include <stdbool.h>

#include "util/helper.h"

int finisher__switch(bool at_exit, char **name);

#endif /* __PERF_ROTATION_FINISHER_H */
