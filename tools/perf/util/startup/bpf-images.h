/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STARTUP_BPF_IMAGES_H
#define __PERF_STARTUP_BPF_IMAGES_H

#include <stdbool.h>

bool bpf_images__may_be_in(const char *kallsyms);

#endif /* __PERF_STARTUP_BPF_IMAGES_H */
