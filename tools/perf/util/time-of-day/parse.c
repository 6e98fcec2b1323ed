// SPDX-License-Identifier: GPL-2.0
/*
 * Times as people type them.
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "parse.h"
#include "util/periodic.h"

#define DAY_SECONDS	86400
/* A time that is further back or ahead would overflow. */
#define MAX_YEARS	200

static bool eat(const char **at, const char *letters)
{
	return **at && strchr(letters, **at) && ++*at;
}

/* Of @least to @most digits. */
static bool number(const char **at, int least, int most, int *value)
{
	int nr = 0;

	for (*value = 0; nr < most && isdigit(**at); nr++)
		*value = *value * 10 + *(*at)++ - '0';
	return nr >= least;
}

/* strtod() would take the locale's decimal point. */
static u64 fraction(const char **at, u64 unit)
{
	u64 ns = 0;

	if (!(*at)[0] || !isdigit((*at)[1]) || !eat(at, ".,"))
		return 0;

	for (; isdigit(**at); ++*at) {
		unit /= 10;
		ns += (**at - '0') * unit;
	}

	return ns;
}

/* Such as 90s, 15m, 1h30m or 1.5d. */
bool tod__parse_duration(const char *text, u64 *ns)
{
	static const struct { const char *name; u64 ms; } units[] = {
		{ "ms", 1 }, { "min", 60000 }, { "s", 1000 }, { "m", 60000 }, { "h", 3600000 },
		{ "d", DAY_SECONDS * 1000 }, { "w", 7 * DAY_SECONDS * 1000 }, {}
	};
	double seconds = 0;

	do {
		size_t unit = 0;
		double amount;
		int whole;

		if (!number(&text, 1, 9, &whole))
			return false;

		amount = fraction(&text, NSEC_PER_SEC);
		amount = whole + amount / NSEC_PER_SEC;
		text = skip_spaces(text);
		while (units[unit].name && !strstarts(text, units[unit].name))
			unit++;
		if (!units[unit].name)
			return false;

		seconds += amount * units[unit].ms / MSEC_PER_SEC;
		text = skip_spaces(text + strlen(units[unit].name));
	} while (*text);

	*ns = seconds < MAX_YEARS * 365.0 * DAY_SECONDS ? seconds * NSEC_PER_SEC : 0;
	return *ns;
}

static bool parse_zone(const char *at, struct tod_typed *typed)
{
	int hours = 0, minutes = 0, sign = *at == '-' ? -1 : 1;

	typed->has_zone = *at;
	if (!*at || !strcasecmp(at, "Z") || !strcasecmp(at, "UTC") || !strcasecmp(at, "GMT"))
		return true;
	if (!eat(&at, "+-") || !number(&at, 2, 2, &hours) ||
	    ((eat(&at, ":") || *at) && !number(&at, 2, 2, &minutes)))
		return false;

	typed->zone = sign * (hours * 3600 + minutes * 60);
	return !*at && hours < 24 && minutes < 60;
}

static bool parse_clock(const char *at, struct tod_typed *typed)
{
	int hour, minute, second = 0;

	if (!number(&at, 1, 2, &hour) || !eat(&at, ":") || !number(&at, 2, 2, &minute))
		return false;
	if (eat(&at, ":")) {
		if (!number(&at, 2, 2, &second))
			return false;
		typed->ns = fraction(&at, NSEC_PER_SEC);
	}

	typed->ns += (u64)(hour * 3600 + minute * 60 + second) * NSEC_PER_SEC;
	return minute < 60 && second <= 60 && typed->ns <= (u64)DAY_SECONDS * NSEC_PER_SEC &&
	       parse_zone(skip_spaces(at), typed);
}

/* The typed time on the day that @date has, which may be out of its month's range. */
static u64 on_day(const struct tod_typed *typed, struct tm date)
{
	int seconds = typed->ns / NSEC_PER_SEC;
	time_t instant;

	date.tm_hour = seconds / 3600;
	date.tm_min = seconds / 60 % 60;
	date.tm_sec = seconds % 60;
	date.tm_isdst = -1;
	instant = typed->has_zone ? timegm(&date) - typed->zone : mktime(&date);
	return instant < 0 ? 0 : instant * NSEC_PER_SEC + typed->ns % NSEC_PER_SEC;
}

static bool parse_date(const char *at, struct tod_typed *typed)
{
	struct tm date = {}, check;

	if (!number(&at, 4, 4, &date.tm_year) || !eat(&at, "-/") ||
	    !number(&at, 1, 2, &date.tm_mon) || !eat(&at, "-/") ||
	    !number(&at, 1, 2, &date.tm_mday))
		return false;
	if (*at && !(eat(&at, "Tt _") && parse_clock(skip_spaces(at), typed)))
		return false;

	date.tm_year -= 1900;
	date.tm_mon--;
	check = date;
	timegm(&check);
	typed->ns = on_day(typed, date);
	return date.tm_year >= 70 && date.tm_year < 70 + MAX_YEARS && check.tm_mon == date.tm_mon &&
	       check.tm_mday == date.tm_mday;
}

bool tod__parse(const char *given, struct tod_typed *typed)
{
	u64 now = clock__ns(CLOCK_REALTIME), ago = 0;
	char copy[64], *text;

	*typed = (struct tod_typed){ TOD_INSTANT, .ns = 0 };
	if (snprintf(copy, sizeof(copy), "%s", given) >= (int)sizeof(copy))
		return false;

	text = strim(copy);
	if (!strcmp(text, "now") || (text[0] == '-' && tod__parse_duration(text + 1, &ago))) {
		typed->ns = now - min(ago, now);
		return true;
	}

	if (strspn(text, "0123456789") == 4)
		return parse_date(text, typed);

	typed->kind = TOD_ANY_DAY;
	return parse_clock(text, typed);
}

/* On the day of @tod, or so many @days from that. */
static u64 on_day_of(const struct tod_typed *typed, u64 tod, int days)
{
	time_t seconds = tod / NSEC_PER_SEC + (typed->has_zone ? typed->zone : 0);
	struct tm date = {};

	if (typed->has_zone)
		gmtime_r(&seconds, &date);
	else
		localtime_r(&seconds, &date);
	date.tm_mday += days;
	return on_day(typed, date);
}

/* Without a date, it is the last such time from @first to @last, or else the nearest. */
u64 tod__near(const struct tod_typed *typed, u64 first, u64 last)
{
	u64 before, after;

	if (typed->kind == TOD_INSTANT)
		return typed->ns;

	before = on_day_of(typed, last, 0);
	after = before > last ? before : on_day_of(typed, last, 1);
	before = before > last ? on_day_of(typed, last, -1) : before;
	return before >= first || first - before <= after - last ? before : after;
}

/* Without a date, it is the first such time after @start. */
u64 tod__after(const struct tod_typed *typed, u64 start)
{
	if (typed->kind == TOD_INSTANT)
		return typed->ns;

	return on_day_of(typed, start, on_day_of(typed, start, 0) <= start);
}

/* Returns @text, of TOD_TEXT_SIZE bytes. */
const char *tod__format(u64 tod, char *text)
{
	time_t seconds = tod / NSEC_PER_SEC;
	struct tm date = {};

	localtime_r(&seconds, &date);
	strftime(text, TOD_TEXT_SIZE, "%Y-%m-%d %H:%M:%S %Z", &date);
	return text;
}
