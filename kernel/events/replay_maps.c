// SPDX-License-Identifier: GPL-2.0
/*
 * Replay: the MMAP or MMAP2 records of one address space.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/hugetlb_inline.h>
#include <linux/mm.h>
#include <linux/mmap_lock.h>

#include "kernel_map.h"
#include "replay.h"

/* A name, which mappings of one file in a row share. Valid while mmap_lock is held. */
struct replay_name {
	const struct path *path;
	const char *text;
	unsigned int len;
};

static const char *replay_special_name(struct vm_area_struct *vma)
{
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;

	name = name ?: arch_vma_name(vma);
	if (name)
		return name;
	if (!vma->vm_mm)
		return "[vdso]";
	if (vma_is_initial_heap(vma))
		return "[heap]";

	return vma_is_initial_stack(vma) ? "[stack]" : "//anon";
}

static void replay_find_name(struct perf_replay_call *call, struct vm_area_struct *vma,
			     struct replay_name *name)
{
	const struct path *path = vma->vm_file ? file_user_path(vma->vm_file) : NULL;

	if (path && name->path && path_equal(path, name->path))
		return;

	name->path = path;
	if (path)
		name->text = d_path(path, call->path, sizeof(call->path));
	else
		name->text = replay_special_name(vma);

	if (IS_ERR(name->text))
		name->text = "//toolong";
	name->len = strlen(name->text);
}

static void replay_describe(struct perf_mmap2_head *head, struct vm_area_struct *vma,
			    bool want_build_id)
{
	vm_flags_t flags = vma->vm_flags;
	const struct inode *inode;
	u32 size;

	head->prot = (flags & VM_READ ? PROT_READ : 0) | (flags & VM_WRITE ? PROT_WRITE : 0) |
		     (flags & VM_EXEC ? PROT_EXEC : 0);
	head->flags = (flags & VM_MAYSHARE ? MAP_SHARED : MAP_PRIVATE) |
		      (flags & VM_LOCKED ? MAP_LOCKED : 0) |
		      (is_vm_hugetlb_page(vma) ? MAP_HUGETLB : 0);

	memset(&head->id, 0, sizeof(head->id));
	if (!vma->vm_file)
		return;

	/* Only from the page cache: I/O here would stall the process's own mmap() calls. */
	if (want_build_id && !build_id_parse_nofault(vma, head->id.build.bytes, &size)) {
		head->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		head->id.build.size = size;
		return;
	}

	inode = file_user_inode(vma->vm_file);
	head->id.inode.maj = MAJOR(inode->i_sb->s_dev);
	head->id.inode.min = MINOR(inode->i_sb->s_dev);
	head->id.inode.ino = inode->i_ino;
	head->id.inode.ino_generation = inode->i_generation;
}

/* Under mmap_lock. */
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

/*
 * Goes on from the cursor while nobody else wants mmap_lock, which is held. Returns 1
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

/* The caller holds a reference on @mm's users, and no lock. */
int perf_replay_maps(struct perf_replay_call *call, struct mm_struct *mm)
{
	int err;

	do {
		if (mmap_read_lock_killable(mm))
			return -EINTR;
		err = replay_vmas(call, mm);
		mmap_read_unlock(mm);
		if (err <= 0)
			return err;

		err = perf_replay_breathe(call);
	} while (!err);

	return err;
}
