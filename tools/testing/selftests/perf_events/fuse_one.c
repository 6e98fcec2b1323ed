// SPDX-License-Identifier: GPL-2.0
/*
 * fuse_one FOLDER [FILE]: a FUSE daemon that shows FILE under any name in FOLDER.
 * An fsync() takes 100 ms. Stop it to make a dead mount. Without FILE, it never
 * answers at all. Makes the file "mounted" when it is ready.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/fuse.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "waiters.h"

static _Alignas(8) char request[FUSE_MIN_READ_BUFFER];
static char data[1 << 20];
static const struct fuse_in_header *in = (void *)request;
static int device, file;

static void answer(int error, void *body, size_t size)
{
	struct fuse_out_header out = { sizeof(out) + size, -error, in->unique };

	if (writev(device, (struct iovec[]){ { &out, sizeof(out) }, { body, size } }, 2) < 0)
		warn("answer");
}

static struct fuse_attr attributes(uint64_t node)
{
	return (struct fuse_attr){
		.ino	= node,
		.size	= lseek(file, 0, SEEK_END),
		.mode	= 0755 | (node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG),
		.nlink	= 1,
	};
}

static __attribute__((__noipa__)) void flush_slowly(void)
{
	usleep(100000);
	answer(0, NULL, 0);
}

static void serve(void)
{
	const struct fuse_read_in *part = (void *)(in + 1);
	struct fuse_init_out init = {
		.major		= FUSE_KERNEL_VERSION,
		.minor		= FUSE_KERNEL_MINOR_VERSION,
		.max_readahead	= 1 << 16,
		.flags		= FUSE_ASYNC_READ,
	};
	struct fuse_entry_out entry = { .nodeid = 2, .attr_valid = 86400, .attr = attributes(2) };
	struct fuse_attr_out attr = { .attr_valid = 86400, .attr = attributes(in->nodeid) };
	/* Or whoever has inherited the file could not even exit once the daemon is stopped. */
	struct fuse_open_out opened = { .open_flags = FOPEN_NOFLUSH };

	if (in->opcode == FUSE_INIT)
		answer(0, &init, sizeof(init));
	else if (in->opcode == FUSE_LOOKUP)
		answer(0, &entry, sizeof(entry));
	else if (in->opcode == FUSE_GETATTR)
		answer(0, &attr, sizeof(attr));
	else if (in->opcode == FUSE_OPEN)
		answer(0, &opened, sizeof(opened));
	else if (in->opcode == FUSE_READ)
		answer(0, data, pread(file, data, part->size, part->offset));
	else if (in->opcode == FUSE_FSYNC)
		flush_slowly();
	else if (in->opcode != FUSE_FORGET && in->opcode != FUSE_BATCH_FORGET)
		answer(EOPNOTSUPP, NULL, 0);
}

int main(int argc, char **argv)
{
	char options[128];

	if (argc < 2)
		errx(2, "usage: fuse_one FOLDER [FILE]");

	device = open("/dev/fuse", O_RDWR);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	check(!mount("one", argv[1], "fuse", 0, options));
	close(creat("mounted", 0644));
	if (argc == 2)
		stay();

	file = open(argv[2], O_RDONLY);
	check(file >= 0);
	while (read(device, request, sizeof(request)) > 0 || errno == EINTR)
		serve();
	return 0;
}
