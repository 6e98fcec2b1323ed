// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the sign of tracepoint fields that are narrower than an int.
 *
 * A print format is C, which promotes an s16 of -12 to an int before "%d" sees
 * it. libtraceevent pads the field with zeroes instead, and prints 65524. It
 * does obey "%hd" and "%hhd", so the format is given to it with those.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <event-parse.h>

#include "field-sign.h"
#include "util/strbuf.h"

#define PRINT_FMT	"\nprint fmt: \""
#define DIGITS		"0123456789"

/* Both return where the thing at @s ends, or the end of the text. */
static const char *closing_quote(const char *s)
{
	char quote = *s++;

	while (*s && *s != quote)
		s += *s == '\\' && s[1] ? 2 : 1;
	return s;
}

static const char *end_of_argument(const char *s)
{
	for (int depth = 0; *s && (depth || *s != ','); s += !!*s) {
		if (*s == '"' || *s == '\'')
			s = closing_quote(s);
		else if (strchr("([{", *s))
			depth++;
		else if (strchr(")]}", *s))
			depth--;
	}
	return s;
}

/* The length modifier that suits a field, or an element of it, by its line in @format. */
static const char *field_modifier(const char *format, const char *name)
{
	for (const char *line = format; (line = strstr(line, "\tfield:")); line++) {
		char declaration[128], *bracket, *last_word;
		int size, is_signed, length = 1;

		if (sscanf(line, " field:%127[^;]; offset:%*d; size:%d; signed:%d;",
			   declaration, &size, &is_signed) != 3 || !is_signed)
			continue;

		bracket = strchr(declaration, '[');
		if (bracket) {
			length = atoi(bracket + 1);
			*bracket = '\0';
		}
		last_word = strrchr(declaration, ' ');
		if (!last_word || strcmp(last_word + 1, name) || length <= 0)
			continue;

		size /= length;
		return size == 1 ? "hh" : size == 2 ? "h" : "";
	}
	return "";
}

/* Only for "REC->field" and "REC->field[N]": the type of an expression is not known. */
static const char *argument_modifier(const char *format, const char *arg, const char *end)
{
	char name[128];
	size_t len = 0;

	arg = skip_spaces(arg);
	if (!strstarts(arg, "REC->"))
		return "";

	for (arg += strlen("REC->"); (isalnum(*arg) || *arg == '_') && len < sizeof(name) - 1;)
		name[len++] = *arg++;
	name[len] = '\0';

	if (*arg == '[')
		arg += strspn(arg, "[" DIGITS "]");

	return skip_spaces(arg) == end ? field_modifier(format, name) : "";
}

/* Copies @format to @out, with a length modifier in each conversion that needs one. */
static int add_modifiers(struct strbuf *out, const char *format)
{
	const char *s = strstr(format, PRINT_FMT), *copied = format, *quote, *comma;

	if (!s)
		return strbuf_addstr(out, format);

	s += strlen(PRINT_FMT);
	quote = closing_quote(s - 1);
	comma = quote + !!*quote;

	while (*comma == ',' && (s = strchr(s, '%')) && s < quote) {
		const char *arg;

		if (*++s == '%') {
			s++;
			continue;
		}

		/* A width or a precision of '*' takes an argument of its own. */
		for (; *s && strchr("-+ #.*" DIGITS, *s); s++) {
			if (*s == '*' && *comma)
				comma = end_of_argument(comma + 1);
		}
		if (!*comma)
			break;

		arg = comma + 1;
		comma = end_of_argument(arg);
		if (*s != 'd' && *s != 'i')
			continue;

		if (strbuf_add(out, copied, s - copied) ||
		    strbuf_addstr(out, argument_modifier(format, arg, comma)))
			return -1;
		copied = s;
	}
	return strbuf_addstr(out, copied);
}

/* Takes and returns what tep_parse_format() does. */
int trace_event__parse_format(struct tep_handle *tep, struct tep_event **event,
			      const char *buf, size_t size, const char *sys)
{
	int err = TEP_ERRNO__MEM_ALLOC_FAILED;
	struct strbuf amended = STRBUF_INIT;
	char *format = strndup(buf, size);

	if (format && !add_modifiers(&amended, format))
		err = tep_parse_format(tep, event, amended.buf, amended.len, sys);

	strbuf_release(&amended);
	free(format);
	return err;
}
