// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: the mappings of an address space whose mmap_lock somebody else has.
 *
 * Joining the queue for that lock holds up the writers behind, and leads nowhere
 * if its owner is stuck. The owner has seldom locked more than a few mappings.
 */
#include <linux/cleanup.h>
#include <linux/mm.h>
#include <linux/mmap_lock.h>

#include "replay.h"

static struct vm_area_struct *replay_lock_next_vma(struct mm_struct *mm, unsigned long addr)
{
	struct vma_rcu_iter iter;
	struct vma_iterator vmi;

	guard(rcu)();
	vma_rcu_iter_init(&iter, mm, &vmi, addr);
	iter.nowait = true;
	return lock_next_vma(&iter, addr);
}

/*
 * Goes on from the cursor, with one mapping locked at a time. Returns 0 at the end, 1 to
 * give way, and -EBUSY with the cursor before a mapping that is being changed.
 */
int perf_replay_busy_mm(struct perf_replay_call *call, struct mm_struct *mm)
{
	struct vm_area_struct *vma;
	int err;

	while ((vma = replay_lock_next_vma(mm, min_t(u64, call->arg.addr, ULONG_MAX)))) {
		if (IS_ERR(vma))
			return PTR_ERR(vma);

		vma_assert_locked(vma);
		err = perf_replay_one_vma(call, vma);
		if (!err)
			call->arg.addr = vma->vm_end;
		vma_end_read(vma);

		if (err)
			return err;
		if (++call->steps >= REPLAY_MAX_STEPS || need_resched())
			return 1;
	}

	vma = get_gate_vma(mm);
	return vma ? perf_replay_one_vma(call, vma) : 0;
}
