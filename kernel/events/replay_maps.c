// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: the MMAP or MMAP2 records of one address space.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mmap_lock.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "kernel_map.h"
#include "mapping.h"
#include "replay.h"

/* A name, which mappings of one file in a row share. Valid while mmap_lock is held. */
struct replay_name {
	const struct path *path;
	const char *text;
	unsigned int len;
};

/* The names are those of /proc/<pid>/maps. */
static void replay_find_name(struct perf_replay_call *call, struct vm_area_struct *vma,
			     struct replay_name *name)
{
	struct anon_vma_name *given = vma->vm_mm ? anon_vma_name(vma) : NULL;
	const struct path *path = vma->vm_file && !given ? file_user_path(vma->vm_file) : NULL;

	if (path && name->path && path_equal(path, name->path))
		return;

	name->path = path;
	if (path)
		name->text = d_path(path, call->path, sizeof(call->path));
	else
		name->text = vma->vm_file ? NULL : perf_mapping_special_name(vma);

	if (!name->text && given) {
		snprintf(call->path, sizeof(call->path), "[anon%s:%s]",
			 vma->vm_file ? "_shmem" : "", given->name);
		name->text = call->path;
	}

	if (IS_ERR_OR_NULL(name->text))
		name->text = name->text ? "//toolong" : "//anon";
	name->len = strlen(name->text);
}

static void replay_describe(struct perf_mmap2_head *head, struct vm_area_struct *vma,
			    bool want_build_id)
{
	u32 size;

	head->prot = perf_mapping_prot(vma);
	head->flags = perf_mapping_flags(vma);

	memset(&head->id, 0, sizeof(head->id));
	if (!vma->vm_file)
		return;

	/* Only from the page cache: I/O here would stall the process's own mmap() calls. */
	if (want_build_id && !build_id_parse_nofault(vma, head->id.build.bytes, &size)) {
		head->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		head->id.build.size = size;
		return;
	}

	head->id.inode = perf_mapping_inode(vma->vm_file);
}

static int replay_vma(struct perf_replay_call *call, struct vm_area_struct *vma,
		      struct replay_name *name)
{
	const struct perf_event_attr *attr = &call->event->attr;
	bool exec = vma->vm_flags & VM_EXEC;
	unsigned int head_size, name_size;
	struct perf_mmap2_head *head;
	u32 pid = call->arg.tgid;

	if (exec ? !attr->mmap && !attr->mmap2 : !attr->mmap_data || !vma_is_accessible(vma))
		return 0;

	replay_find_name(call, vma, name);
	head_size = attr->mmap2 ? sizeof(*head) : offsetof(struct perf_mmap2_head, id);
	name_size = ALIGN(name->len + 1, sizeof(u64));

	head = perf_replay_reserve(call, attr->mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP,
				   PERF_RECORD_MISC_USER | (exec ? 0 : PERF_RECORD_MISC_MMAP_DATA),
				   head_size + name_size, pid, pid);
	if (!head)
		return -ENOSPC;

	head->pid = pid;
	head->tid = pid;
	head->start = vma->vm_start;
	head->len = vma->vm_end - vma->vm_start;
	head->pgoff = vma->vm_file ? (u64)vma->vm_pgoff << PAGE_SHIFT : 0;
	if (attr->mmap2)
		replay_describe(head, vma, attr->build_id);

	memcpy_and_pad((void *)head + head_size, name_size, name->text, name->len, 0);
	return 0;
}

/* The lock of @vma alone does not keep the name of the one before valid. */
int perf_replay_one_vma(struct perf_replay_call *call, struct vm_area_struct *vma)
{
	struct replay_name name = {};

	return replay_vma(call, vma, &name);
}

/*
 * Goes on from the cursor while nobody else wants mmap_lock. Returns 1
 * to give way, but only after a mapping, so that contention cannot stop progress.
 *
 * Resuming by address may repeat a range whose mapping has grown meanwhile. It
 * never misses one that has been there all along.
 */
static int replay_vmas(struct perf_replay_call *call, struct mm_struct *mm)
{
	VMA_ITERATOR(vmi, mm, min_t(u64, call->arg.addr, ULONG_MAX));
	struct replay_name name = {};
	struct vm_area_struct *vma;
	int err;

	mmap_assert_locked(mm);

	for_each_vma(vmi, vma) {
		err = replay_vma(call, vma, &name);
		if (err)
			return err;

		call->arg.addr = vma->vm_end;
		if (++call->steps >= REPLAY_MAX_STEPS || mmap_lock_is_contended(mm) ||
		    need_resched())
			return 1;
	}

	vma = get_gate_vma(mm);
	return vma ? replay_vma(call, vma, &name) : 0;
}

/*
 * Any thread's mm will do, but threads exit, the leader too. Returns it with a
 * reference, or NULL if none has one. Only inside a look.
 */
static struct mm_struct *replay_get_mm(struct perf_replay_call *call, struct task_struct *leader)
{
	struct task_struct *task;
	struct mm_struct *mm;
	bool allowed;

	lockdep_assert_in_rcu_read_lock();

	for_each_thread(leader, task) {
		if (!READ_ONCE(task->mm) || task->flags & PF_KTHREAD)
			continue;

		/* The check looks at the mm, so it counts only if that is still there after it. */
		allowed = perf_replay_allowed(call, task);
		mm = get_task_mm(task);
		if (!mm)
			continue;
		if (allowed)
			return mm;

		mmput_async(mm);
		return ERR_PTR(-EACCES);
	}

	return NULL;
}

/* Returns as replay_vmas() does. */
static int replay_some_vmas(struct perf_replay_call *call, struct mm_struct *mm)
{
	int err;

	if (!down_read_trylock(&mm->mmap_lock)) {
		err = perf_replay_busy_mm(call, mm);
		if (err != -EBUSY)
			return err;

		err = perf_replay_lock(call, &mm->mmap_lock, REPLAY_PATIENCE_MS);
		if (err)
			return err;
	}

	err = replay_vmas(call, mm);
	up_read(&mm->mmap_lock);
	return err;
}

/* The caller holds a reference on @mm's users, and no lock. */
static int replay_mm(struct perf_replay_call *call, struct mm_struct *mm)
{
	int err;

	do {
		err = replay_some_vmas(call, mm);
		if (err <= 0)
			return err;

		err = perf_replay_breathe(call);
	} while (!err);

	return err;
}

int perf_replay_maps(struct perf_replay_call *call, struct task_struct *leader)
{
	int err = perf_replay_begin_look(call, leader);
	struct mm_struct *mm;

	if (err == -ETIME)
		return perf_replay_skip(call, leader, PERF_SKIPPED_MAPS, PERF_SKIPPED_IN_EXEC);
	if (err)
		return err;

	/* The look can end here: an exec leaves this mm, and the right to see it, as they are. */
	scoped_guard(rcu)
		mm = replay_get_mm(call, leader);
	perf_replay_end_look(call, leader);

	if (IS_ERR(mm))
		return perf_replay_skip(call, leader, PERF_SKIPPED_MAPS, PERF_SKIPPED_DENIED);
	if (!mm)
		return 0;

	err = replay_mm(call, mm);
	/* Tearing down an address space can take long, or hang. */
	mmput_async(mm);

	if (err == -ETIME)
		return perf_replay_skip(call, leader, PERF_SKIPPED_MAPS, PERF_SKIPPED_MM_LOCKED);
	return err;
}
