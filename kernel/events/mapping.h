/* SPDX-License-Identifier: GPL-2.0 */
/* What a PERF_RECORD_MMAP2 says about a mapping, whether it is live or replayed. */
#ifndef _KERNEL_EVENTS_MAPPING_H
#define _KERNEL_EVENTS_MAPPING_H

#include <linux/fs.h>
#include <linux/hugetlb_inline.h>
#include <linux/mm.h>
#include <linux/mman.h>

/* As in the record. */
struct perf_mapping_inode {
	u32 maj, min;
	u64 ino, ino_generation;
};

static inline u32 perf_mapping_prot(struct vm_area_struct *vma)
{
	return (vma->vm_flags & VM_READ ? PROT_READ : 0) |
	       (vma->vm_flags & VM_WRITE ? PROT_WRITE : 0) |
	       (vma->vm_flags & VM_EXEC ? PROT_EXEC : 0);
}

static inline u32 perf_mapping_flags(struct vm_area_struct *vma)
{
	return (vma->vm_flags & VM_MAYSHARE ? MAP_SHARED : MAP_PRIVATE) |
	       (vma->vm_flags & VM_LOCKED ? MAP_LOCKED : 0) |
	       (is_vm_hugetlb_page(vma) ? MAP_HUGETLB : 0);
}

static inline struct perf_mapping_inode perf_mapping_inode(struct file *file)
{
	const struct inode *inode = file_user_inode(file);

	return (struct perf_mapping_inode){
		.maj		= MAJOR(inode->i_sb->s_dev),
		.min		= MINOR(inode->i_sb->s_dev),
		.ino		= inode->i_ino,
		.ino_generation	= inode->i_generation,
	};
}

/* For a mapping that has no file. NULL if it is ordinary anonymous memory. */
static inline const char *perf_mapping_special_name(struct vm_area_struct *vma)
{
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;

	name = name ?: arch_vma_name(vma);
	if (name)
		return name;
	if (!vma->vm_mm)
		return "[vdso]";
	if (vma_is_initial_heap(vma))
		return "[heap]";

	return vma_is_initial_stack(vma) ? "[stack]" : NULL;
}

#endif /* _KERNEL_EVENTS_MAPPING_H */
