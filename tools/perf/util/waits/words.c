// SPDX-License-Identifier: GPL-2.0
/*
 * Making times and names short enough for a line of a summary.
 */
#include <string.h>
#include <linux/ctype.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "words.h"

#define COMMAND_WIDTH	72
#define WORDS_WIDTH	120

const char *waits__duration(struct waits *waits, u64 ns)
{
	if (ns < NSEC_PER_SEC)
		return waits__text(waits, "%.1f ms", (double)ns / NSEC_PER_MSEC);
	if (ns < 600 * NSEC_PER_SEC)
		return waits__text(waits, "%.1f s", (double)ns / NSEC_PER_SEC);
	if (ns < 36000 * NSEC_PER_SEC)
		return waits__text(waits, "%.0f min", (double)ns / NSEC_PER_SEC / 60);

	return waits__text(waits, "%.0f h", (double)ns / NSEC_PER_SEC / 3600);
}

static size_t start_of_character(const char *text, size_t at)
{
	while (at && (text[at] & 0xc0) == 0x80)
		at--;
	return at;
}

/* The middle goes, since a command's file and a title's state come last. */
const char *waits__clip(struct waits *waits, const char *text, size_t most)
{
	size_t length = strlen(text);

	if (length <= most)
		return text;

	return waits__text(waits, "%.*s...%s", (int)start_of_character(text, most / 3), text,
			   text + start_of_character(text, length - (most - most / 3 - 3)));
}

/* Of what a thread waits for. What follows a semicolon is advice, which can wait. */
const char *waits__gist(struct waits *waits, const char *words)
{
	int length = strcspn(words, ";");
	const char *comma = length > WORDS_WIDTH ? memrchr(words, ',', WORDS_WIDTH) : NULL;

	if (comma)
		return waits__text(waits, "%.*s, ...", (int)(comma - words), words);

	return waits__clip(waits, waits__text(waits, "%.*s", length, words), WORDS_WIDTH);
}

/* @text without its numbers, as one object. The workers of a pool have the same shape. */
const char *waits__shape(struct waits *waits, const char *text)
{
	char shape[256];
	size_t length = 0;

	while (*text && length < sizeof(shape) - 1) {
		if (strstarts(text, "0x"))
			text += 2 + strspn(text + 2, "0123456789abcdef");
		else if (isdigit(*text))
			text++;
		else
			shape[length++] = *text++;
	}

	shape[length] = '\0';
	return waits__intern(waits, shape);
}

/* Of a thread that has the name of its process. That may have been changed since the exec. */
const char *waits__name(struct waits *waits, const char *comm, const char *command)
{
	if (!command || !command[0])
		return comm;

	return strstr(command, comm) ? command :
	       waits__text(waits, "%s (%s)", comm, waits__short_command(waits, command));
}

/* Without the program's folder. */
const char *waits__short_command(struct waits *waits, const char *command)
{
	const char *slash = command[0] == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;

	return waits__clip(waits, slash ? slash + 1 : command, COMMAND_WIDTH);
}
