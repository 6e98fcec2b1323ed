// SPDX-License-Identifier: GPL-2.0
/*
 * Rust's names in the v0 scheme, without their hashes. A name that needs Punycode or a
 * constant that is no number stays as it is.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "demangle-rust-v0.h"

#define MAX_DEPTH	200
/* References to earlier parts can make a short name endless. */
#define MAX_STEPS	100000

struct parser {
	/* After the "_R", from where references count. */
	const char *start, *at;
	int depth, steps, muted;
	bool bad;
	size_t used;
	char out[8192];
};

static void put_path(struct parser *p, bool in_value);
static void put_type(struct parser *p, bool in_value);

static void __printf(2, 3) put(struct parser *p, const char *format, ...)
{
	va_list args;

	if (p->muted)
		return;

	va_start(args, format);
	p->used += vscnprintf(p->out + p->used, sizeof(p->out) - p->used, format, args);
	va_end(args);
	p->bad |= p->used >= sizeof(p->out) - 1;
}

static char next(struct parser *p)
{
	p->bad |= !*p->at || ++p->steps > MAX_STEPS;
	return p->bad ? '\0' : *p->at++;
}

static bool eat(struct parser *p, char letter)
{
	return *p->at == letter && next(p);
}

static u64 base62(struct parser *p)
{
	static const char digits[] =
		"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	u64 value = 0;

	if (eat(p, '_'))
		return 0;

	while (!p->bad && !eat(p, '_')) {
		const char *digit = strchr(digits, next(p));

		p->bad |= !digit;
		value = value * 62 + (digit ? digit - digits : 0);
	}

	return value + 1;
}

/* A number that is 0 if its @tag is missing. */
static u64 tagged(struct parser *p, char tag)
{
	return eat(p, tag) ? base62(p) + 1 : 0;
}

/* Returns its length. */
static int identifier(struct parser *p, const char **text)
{
	size_t length = 0;

	p->bad |= !isdigit(*p->at);
	if (!eat(p, '0')) {
		while (!p->bad && isdigit(*p->at) && length < sizeof(p->out))
			length = length * 10 + next(p) - '0';
	}

	eat(p, '_');
	p->bad |= strnlen(p->at, length) < length;
	*text = p->at;
	p->at += p->bad ? 0 : length;
	return p->bad ? 0 : length;
}

static void put_identifier(struct parser *p)
{
	const char *text;
	int length = identifier(p, &text);

	put(p, "%.*s", length, text);
}

/* Up to an E. Returns how many there were. */
static int put_list(struct parser *p, void (*put_one)(struct parser *p, bool in_value),
		    const char *between)
{
	int nr;

	for (nr = 0; !p->bad && !eat(p, 'E'); nr++) {
		put(p, "%s", nr ? between : "");
		put_one(p, false);
	}

	return nr;
}

static void put_earlier(struct parser *p, void (*put_one)(struct parser *p, bool in_value),
			bool in_value)
{
	const char *tag = p->at - 1, *after;
	u64 offset = base62(p);

	p->bad |= offset >= (u64)(tag - p->start) || p->depth > MAX_DEPTH;
	if (p->bad || p->muted)
		return;

	after = p->at;
	p->at = p->start + offset;
	p->depth++;
	put_one(p, in_value);
	p->depth--;
	p->at = after;
}

static void put_constant(struct parser *p, bool in_value)
{
	char type = next(p), *end;
	bool negative;
	u64 value;

	if (type == 'B' || type == 'p') {
		type == 'B' ? put_earlier(p, put_constant, in_value) : put(p, "_");
		return;
	}

	negative = eat(p, 'n');
	value = strtoull(p->at, &end, 16);
	p->bad |= !strchr("abhijlmnostxy", type) || *end != '_' || end - p->at > 16;
	p->at = p->bad ? p->at : end + 1;
	if (type == 'b')
		put(p, "%s", value ? "true" : "false");
	else
		put(p, "%s%" PRIu64, negative ? "-" : "", value);
}

static void put_argument(struct parser *p, bool in_value)
{
	if (tagged(p, 'L'))
		put(p, "'_");
	else if (eat(p, 'K'))
		put_constant(p, in_value);
	else
		put_type(p, in_value);
}

static void put_nested(struct parser *p, bool in_value)
{
	char space = next(p);
	const char *text;
	int length;
	u64 number;

	put_path(p, in_value);
	number = tagged(p, 's');
	length = identifier(p, &text);
	if (isupper(space))
		put(p, "::{%s%s%.*s#%" PRIu64 "}", space == 'C' ? "closure" : "shim",
		    length ? ":" : "", length, text, number);
	else if (length)
		put(p, "::%.*s", length, text);
}

/* <Type> or <Type as Trait>. Where the impl itself is written is left out. */
static void put_impl(struct parser *p, char tag)
{
	if (tag != 'Y') {
		tagged(p, 's');
		p->muted++;
		put_path(p, false);
		p->muted--;
	}

	put(p, "<");
	put_type(p, false);
	if (tag != 'M') {
		put(p, " as ");
		put_path(p, false);
	}
	put(p, ">");
}

static void put_path(struct parser *p, bool in_value)
{
	char tag = next(p);

	p->bad |= ++p->depth > MAX_DEPTH || !tag || !strchr("BCIMNXY", tag);
	if (p->bad)
		return;

	if (tag == 'B') {
		put_earlier(p, put_path, in_value);
	} else if (tag == 'C') {
		tagged(p, 's');
		put_identifier(p);
	} else if (tag == 'I') {
		put_path(p, in_value);
		put(p, "%s<", in_value ? "::" : "");
		put_list(p, put_argument, ", ");
		put(p, ">");
	} else if (tag == 'N') {
		put_nested(p, in_value);
	} else {
		put_impl(p, tag);
	}
	p->depth--;
}

static void put_function(struct parser *p)
{
	tagged(p, 'G');
	put(p, "%s", eat(p, 'U') ? "unsafe " : "");
	if (eat(p, 'K')) {
		put(p, "extern \"");
		eat(p, 'C') ? put(p, "C") : put_identifier(p);
		put(p, "\" ");
	}

	put(p, "fn(");
	put_list(p, put_type, ", ");
	put(p, ")");
	if (!eat(p, 'u')) {
		put(p, " -> ");
		put_type(p, false);
	}
}

/* Its associated types join its arguments. */
static void put_trait(struct parser *p, bool in_value)
{
	put_path(p, in_value);
	while (!p->bad && eat(p, 'p')) {
		bool open = !p->muted && p->used && p->out[p->used - 1] == '>';

		p->used -= open;
		put(p, "%s", open ? ", " : "<");
		put_identifier(p);
		put(p, " = ");
		put_type(p, false);
		put(p, ">");
	}
}

static void put_compound(struct parser *p, char tag)
{
	if (tag == 'A' || tag == 'S') {
		put(p, "[");
		put_type(p, false);
		if (tag == 'A') {
			put(p, "; ");
			put_constant(p, false);
		}
		put(p, "]");
	} else if (tag == 'T') {
		put(p, "(");
		put(p, "%s)", put_list(p, put_type, ", ") == 1 ? "," : "");
	} else if (tag == 'D') {
		put(p, "dyn ");
		tagged(p, 'G');
		put_list(p, put_trait, " + ");
		p->bad |= !tagged(p, 'L');
	} else if (tag == 'F') {
		put_function(p);
	} else {
		tagged(p, 'L');
		put(p, "%s",
		    tag == 'R' ? "&" :
		    tag == 'Q' ? "&mut " :
		    tag == 'P' ? "*const " :
				 "*mut ");
		put_type(p, false);
	}
}

static void put_type(struct parser *p, bool in_value)
{
	static const char * const basic[26] = {
		"i8", "bool", "char", "f64", "str", "f32", NULL, "u8", "isize", "usize", NULL,
		"i32", "u32", "i128", "u128", "_", NULL, NULL, "i16", "u16", "()", "...", NULL,
		"i64", "u64", "!"
	};
	char tag = *p->at;

	p->bad |= ++p->depth > MAX_DEPTH || !tag;
	if (p->bad)
		return;

	if (tag >= 'a' && tag <= 'z' && basic[tag - 'a'] && next(p))
		put(p, "%s", basic[tag - 'a']);
	else if (eat(p, 'B'))
		put_earlier(p, put_type, in_value);
	else if (strchr("ADFOPQRST", tag))
		put_compound(p, next(p));
	else
		put_path(p, in_value);
	p->depth--;
}

/* Returns a string to free, or NULL. The crate that made the instance is dropped. */
char *rust_v0_demangle_sym(const char *symbol)
{
	struct parser p;

	if (!strstarts(symbol, "_R"))
		return NULL;

	memset(&p, 0, offsetof(struct parser, out) + 1);
	p.start = symbol + strlen("_R");
	p.at = p.start;
	put_path(&p, true);
	return p.bad ? NULL : strdup(p.out);
}
