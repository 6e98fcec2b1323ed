/* SPDX-License-Identifier: GPL-2.0 */
/* What perf's core calls for walking user stacks by .eh_frame. */
#ifndef _LINUX_PERF_EH_FRAME_H
#define _LINUX_PERF_EH_FRAME_H

#include <linux/errno.h>
#include <linux/types.h>
#include <uapi/linux/perf_eh_frame.h>

struct perf_callchain_entry;
struct perf_event;
struct perf_sample_data;
struct pt_regs;

/* Is in an event's flags beside those of the ioctl. */
#define PERF_EH_FRAME_ON	0x80

/* Inherited events go by their parent, so that the ioctl need not visit them. */
#define perf_eh_frame_flags(event)						\
({										\
	const struct perf_event *__event = (event);				\
										\
	IS_ENABLED(CONFIG_PERF_EVENTS_EH_FRAME) ?				\
		READ_ONCE((__event->parent ?: __event)->eh_frame) : 0;		\
})

bool perf_eh_frame_sample(struct perf_sample_data *data, struct perf_event *event,
			  struct pt_regs *regs);
struct perf_callchain_entry *perf_eh_frame_callchain(struct perf_event *event,
						     struct pt_regs *regs,
						     enum perf_stack_end *end);

#ifdef CONFIG_PERF_EVENTS_EH_FRAME
int perf_eh_frame_ioctl(struct perf_event *event, unsigned long flags);
void perf_eh_frame_free(struct perf_event *event);
#else
static inline int perf_eh_frame_ioctl(struct perf_event *event, unsigned long flags)
{
	return -ENOTTY;
}

static inline void perf_eh_frame_free(struct perf_event *event) { }
#endif

#endif /* _LINUX_PERF_EH_FRAME_H */
