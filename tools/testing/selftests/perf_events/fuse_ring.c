// SPDX-License-Identifier: GPL-2.0
/*
 * The fdinfo of /dev/fuse, for a daemon that takes its requests through io_uring.
 */
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <linux/fuse.h>
#include <linux/io_uring.h>

#include "replay.h"

#define ENABLE_URING	"/sys/module/fuse/parameters/enable_uring"
#define PAYLOAD		(2 << 20)
#define CLIENTS		3

static void answer_init(int device)
{
	static _Alignas(8) char request[FUSE_MIN_READ_BUFFER];
	struct {
		struct fuse_out_header header;
		struct fuse_init_out init;
	} out = { .header.len = sizeof(out), .init = {
		.major	= FUSE_KERNEL_VERSION,
		.minor	= FUSE_KERNEL_MINOR_VERSION,
		.flags	= FUSE_INIT_EXT | FUSE_PARALLEL_DIROPS,
		.flags2	= FUSE_OVER_IO_URING >> 32,
	} };

	must(read(device, request, sizeof(request)) > 0);
	out.header.unique = ((struct fuse_in_header *)request)->unique;
	must(write(device, &out, sizeof(out)) == sizeof(out));
}

/* Gives the queue of each CPU one entry. Returns where that of CPU 0 gets its request. */
static struct fuse_in_header *register_entries(int device)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQE128 | IORING_SETUP_NO_SQARRAY };
	unsigned int cpus = sysconf(_SC_NPROCESSORS_CONF);
	int ring = syscall(__NR_io_uring_setup, cpus, &params);
	struct iovec (*buffers)[2] = calloc(cpus, sizeof(*buffers));
	struct io_uring_sqe (*sqes)[2] = mmap(NULL, cpus * sizeof(*sqes), PROT_WRITE, MAP_SHARED,
					      ring, IORING_OFF_SQES);
	void *queue = mmap(NULL, getpagesize(), PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);

	must(sqes != MAP_FAILED && queue != MAP_FAILED);
	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		buffers[cpu][0].iov_len = sizeof(struct fuse_uring_req_header);
		buffers[cpu][1].iov_len = PAYLOAD;
		for (int i = 0; i < 2; i++)
			buffers[cpu][i].iov_base = calloc(1, buffers[cpu][i].iov_len);

		sqes[cpu][0] = (struct io_uring_sqe){
			.opcode	= IORING_OP_URING_CMD,
			.fd	= device,
			.cmd_op	= FUSE_IO_URING_CMD_REGISTER,
			.addr	= (uintptr_t)buffers[cpu],
			.len	= 2,
		};
		((struct fuse_uring_cmd_req *)sqes[cpu][0].cmd)->qid = cpu;
	}

	*(uint32_t *)(queue + params.sq_off.tail) = cpus;
	must(syscall(__NR_io_uring_enter, ring, cpus, 0, 0, NULL, 0) == cpus);
	return buffers[0][0].iov_base;
}

static bool lists(int device, pid_t waiter)
{
	char command[128];

	snprintf(command, sizeof(command), "grep -qx 'fuse_waiter:.%d' /proc/%d/fdinfo/%d", waiter,
		 getpid(), device);
	return !system(command);
}

/* The first request is with the daemon, and the others wait for its entry. */
TEST(requests_in_a_ring_have_their_waiters_listed)
{
	char folder[] = "/tmp/fuse-ring.XXXXXX", text[128];
	struct fuse_in_header *request;
	pid_t clients[CLIENTS];
	int device;

	if (getuid() || !getenv("DISPOSABLE_KERNEL") || !kernel_has("FUSE_IO_URING"))
		SKIP(return, "needs root, DISPOSABLE_KERNEL and CONFIG_FUSE_IO_URING");

	must(!write_text(ENABLE_URING, "1") && mkdtemp(folder));
	device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	snprintf(text, sizeof(text), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	must(!mount("ring", folder, "fuse", 0, text));
	answer_init(device);
	request = register_entries(device);

	run_on(0);
	for (int i = 0; i < CLIENTS; i++) {
		snprintf(text, sizeof(text), "%s/%d", folder, i);
		clients[i] = fork_child();
		if (!clients[i]) {
			child_ready();
			_exit(access(text, F_OK));
		}
		await_state(clients[i], 'S');
	}

	EXPECT_EQ(request->opcode, FUSE_LOOKUP);
	EXPECT_EQ(request->pid, clients[0]);
	for (int i = 0; i < CLIENTS; i++)
		EXPECT_TRUE(lists(device, clients[i]));
	EXPECT_FALSE(lists(device, getpid()));

	umount2(folder, MNT_FORCE | MNT_DETACH);
	rmdir(folder);
}

TEST_HARNESS_MAIN
