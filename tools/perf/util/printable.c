// SPDX-License-Identifier: GPL-2.0
/*
 * Anybody can name a task, a file or a symbol, with any bytes. Printed as they
 * are, those could split a line of a report or give orders to the terminal.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "printable.h"

/* The length of the well-formed UTF-8 character at @text, or 0 if there is none. */
static size_t utf8__char_len(const char *text)
{
	static const unsigned int least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	unsigned int code = bytes[0] & 0xff >> (len + 1);

	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return bytes[0] < 0x80;

	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}

	/* Too long a form, past the last code point, or half of a UTF-16 pair. */
	return code < least[len] || code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? 0 : len;
}

/* How many bytes at the start of @text are characters other than controls. */
static size_t printable_span(const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;
	size_t at = 0, len;

	for (;; at += len) {
		len = bytes[at] >= ' ' && bytes[at] < 0x7f;
		if (len)
			continue;

		/* 0xc2 also starts the second block of controls, U+0080 to U+009F. */
		if (bytes[at] < 0x80 || (bytes[at] == 0xc2 && bytes[at + 1] < 0xa0))
			return at;

		len = utf8__char_len(text + at);
		if (!len)
			return at;
	}
}

static const char *escape(const char *text, const char *newline)
{
	static __thread char *copy;
	char *end;

	if (!text[printable_span(text)])
		return text;

	end = realloc(copy, strlen(text) * strlen("\\ooo") + 1);
	if (!end)
		return "?";

	for (copy = end; *text; ) {
		size_t len = printable_span(text);

		end = mempcpy(end, text, len);
		text += len;
		if (*text == '\n')
			end = stpcpy(end, newline);
		else if (*text)
			end += sprintf(end, "\\%03o", (unsigned char)*text);
		text += !!*text;
	}

	*end = '\0';
	return copy;
}

/* Other bytes become octal escapes. A newline is spelt as /proc/<pid>/maps spells it. */
const char *printable(const char *text)
{
	return escape(text, "\\012");
}

/* The same, but as /proc/<pid>/status spells it. */
const char *printable_comm(const char *text)
{
	return escape(text, "\\n");
}

/* For text that cannot grow: other bytes become question marks, unless they are in @keep. */
void printable__mask(char *text, const char *keep)
{
	for (text += printable_span(text); *text; text += 1 + printable_span(text + 1)) {
		if (!strchr(keep, *text))
			*text = '?';
	}
}

/* With its quotes. Names are bytes: those that are not UTF-8 become the replacement character. */
void json__put_string(const char *text, FILE *out)
{
	static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	size_t length;

	putc_unlocked('"', out);
	for (; text && *text; text += length ?: 1) {
		bool plain = *text > '"' && *text != '\\' && *text < 0x7f;
		const char *named = plain ? NULL : strchr(special, *text);

		length = plain ? 1 : utf8__char_len(text);
		if (!length)
			fputs("\\ufffd", out);
		else if (named)
			fprintf(out, "\\%c", letters[named - special]);
		else if ((unsigned char)*text < ' ' || *text == 0x7f)
			fprintf(out, "\\u%04x", *text);
		else if (length == 1)
			putc_unlocked(*text, out);
		else
			fwrite(text, 1, length, out);
	}
	putc_unlocked('"', out);
}
