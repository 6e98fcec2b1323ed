// SPDX-License-Identifier: GPL-2.0
/*
 * Getting the name of a recording past the shell script that starts a report.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "script-input.h"

/* Moves an -i from @argv to the environment. Without one, exports @input, which may be NULL. */
void script_input__export(const char **argv, const char *input)
{
	const char **kept = argv;

	for (; *argv; argv++) {
		if ((!strcmp(*argv, "-i") || !strcmp(*argv, "--input")) && argv[1])
			input = *++argv;
		else if (strstarts(*argv, "--input="))
			input = *argv + strlen("--input=");
		else if (strstarts(*argv, "-i") && (*argv)[2])
			input = *argv + strlen("-i");
		else
			*kept++ = *argv;
	}

	*kept = NULL;
	if (input)
		setenv(SCRIPT_INPUT, input, 1);
}
