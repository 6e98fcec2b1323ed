// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the pages that NUMA balancing has made inaccessible, to learn who touches them next.
 *
 * A thread may not touch its outer frames for as long as it lives, and a walk cannot take the
 * fault in its place. So it reads such a page through the kernel's own mapping.
 */
#include <linux/cleanup.h>
#include <linux/irqflags.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/pgtable.h>
#include <linux/uaccess.h>

#include "eh_frame.h"

/* Returns 0 unless the page is in memory and inaccessible. */
static unsigned long hidden_pfn(struct mm_struct *mm, unsigned long addr)
{
	pgd_t *pgdp = pgd_offset(mm, addr), pgd = pgdp_get(pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pte_t *ptep, pte;
	pmd_t pmd;

	/* That keeps the tables from being freed. */
	lockdep_assert_irqs_disabled();

	if (pgd_none(pgd) || pgd_leaf(pgd))
		return 0;

	p4dp = p4d_offset_lockless(pgdp, pgd, addr);
	p4d = p4dp_get(p4dp);
	if (!p4d_present(p4d) || p4d_leaf(p4d))
		return 0;

	pudp = pud_offset_lockless(p4dp, p4d, addr);
	pud = pudp_get(pudp);
	if (!pud_present(pud) || pud_leaf(pud))
		return 0;

	pmd = pmdp_get_lockless(pmd_offset_lockless(pudp, pud, addr));
	if (pmd_present(pmd) && pmd_leaf(pmd))
		return pmd_protnone(pmd) ? pmd_pfn(pmd) + pte_index(addr) : 0;

	ptep = pte_offset_map(&pmd, addr);
	if (!ptep)
		return 0;

	pte = ptep_get_lockless(ptep);
	pte_unmap(ptep);
	return pte_present(pte) && pte_protnone(pte) ? pte_pfn(pte) : 0;
}

static bool copy_hidden(struct mm_struct *mm, unsigned long addr, void *to, size_t size)
{
	struct vm_area_struct *vma;
	unsigned long pfn;

	guard(rcu)();
	guard(irqsave)();

	/* After mprotect(), a page has the same entry. Only its mapping tells the two apart. */
	vma = vma_lookup(mm, addr);
	if (!vma || (data_race(vma->vm_flags) & (VM_READ | VM_IO | VM_PFNMAP)) != VM_READ ||
	    !arch_vma_access_permitted(vma, false, false, false))
		return false;

	pfn = hidden_pfn(mm, addr);
	if (!pfn || !pfn_valid(pfn) ||
	    copy_from_kernel_nofault(to, __va(PFN_PHYS(pfn) + offset_in_page(addr)), size))
		return false;

	/* The page is not pinned. The bytes were the task's if it still has the page afterwards. */
	smp_rmb();
	return hidden_pfn(mm, addr) == pfn;
}

/* For current, after a plain read has failed. */
bool eh_frame_read_hidden(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size)
{
	if (!IS_ENABLED(CONFIG_NUMA_BALANCING))
		return false;

	while (size) {
		size_t part = min(size, PAGE_SIZE - offset_in_page(addr));

		/* The frames further out are mostly hidden too, and each fault would be dear. */
		if (copy_hidden(walk->mm, addr, to, part))
			walk->read = eh_frame_read_hidden;
		else if (copy_from_user_nofault(to, (const void __user *)addr, part))
			return false;

		addr += part;
		to += part;
		size -= part;
	}

	return true;
}
