// SPDX-License-Identifier: GPL-2.0
/*
 * churn WORKER: starts 500 processes a second, until it is killed. WORKER is a
 * copy of this program; it works in user mode now and then for a second.
 */
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 0; argc == 1; i++) {
		if (i == 4)
			return 0;
		for (int spin = 0; spin < 20000; spin++)
			asm volatile("");
		usleep(250000);
	}

	signal(SIGCHLD, SIG_IGN);
	for (;; usleep(2000)) {
		if (!fork())
			_exit(execl(argv[1], argv[1], NULL));
	}
}
