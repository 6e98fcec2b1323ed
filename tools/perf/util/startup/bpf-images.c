// SPDX-License-Identifier: GPL-2.0
/*
 * Whether it is worth reading kallsyms to find BPF trampolines and dispatchers.
 */
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "bpf-images.h"
#include "util/symbol.h"

/* Could this program be called through a trampoline or a dispatcher? */
static bool may_have_image(int fd)
{
	struct bpf_prog_info info = {};
	__u32 len = sizeof(info);

	return bpf_obj_get_info_by_fd(fd, &info, &len) ||
	       info.type == BPF_PROG_TYPE_TRACING || info.type == BPF_PROG_TYPE_LSM ||
	       info.type == BPF_PROG_TYPE_EXT || info.type == BPF_PROG_TYPE_STRUCT_OPS ||
	       info.type == BPF_PROG_TYPE_XDP;
}

static bool any_may_have_image(void)
{
	bool found = false;
	__u32 id = 0;

	while (!found && !bpf_prog_get_next_id(id, &id)) {
		int fd = bpf_prog_get_fd_by_id(id);

		found = fd >= 0 && may_have_image(fd);
		close(fd);
	}

	/* Any other error means that the list has ended, or that the kernel has none. */
	return found || errno == EPERM || errno == EACCES;
}

bool bpf_images__may_be_in(const char *kallsyms)
{
	return any_may_have_image() && !symbol__restricted_filename(kallsyms, "/proc/kallsyms");
}
