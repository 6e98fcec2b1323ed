// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_EH_FRAME, in a program without frame pointers.
 *
 * Each stack is spelled from the outside in, with a letter for each function of this file and
 * a dot for any other, and is matched against all that the test can lead to. The frames that
 * are outside of a() have to be those that libgcc finds.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <regex.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unwind.h>

#include "eh_frame.h"
#include "eh_frame_asm.h"

#define ENOUGH		1500
#define MAX_FRAMES	127

/* Keeps a call from becoming a jump. */
#define stay()		({ asm volatile("" : : : "memory"); })

static struct ring ring;
static int event;
static void (*innermost)(void);
static char *fresh_page;
static struct { const char *start, *end; } copy;
static uint64_t outside[MAX_FRAMES];
static int nr_outside;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *unused)
{
	if (_Unwind_GetIP(context))
		outside[nr_outside++] = _Unwind_GetIP(context);
	return _URC_NO_REASON;
}

/* Has many registers to save. On s390x, a leaf keeps them in floating point ones. */
LETTER(c)(void)
{
#if defined(__x86_64__)
	asm volatile("xor %%ebp, %%ebp; xor %%ebx, %%ebx" : : : "rbx", "rbp", "r12", "r13");
#elif defined(__s390x__)
	asm volatile("lghi %%r14, 0; lghi %%r11, 0; nopr; nopr" : : : "r11", "r14");
#elif defined(__aarch64__)
	asm volatile("mov x19, 0; nop; nop" : : : "x19");
#endif
}

/* Its frame is realigned, huge, and of no fixed size. */
LETTER(b)(int size)
{
	char aligned[200000] __attr(__aligned__(64));
	char *more = alloca(size);

	asm volatile("" : : "r"(aligned), "r"(more) : "memory");
	innermost();
	stay();
}

LETTER(a)(int rounds)
{
	if (!nr_outside)
		_Unwind_Backtrace(note_frame, NULL);
	for (int i = 0; i < rounds; i++) {
		b(16 + i % 64);
		/* Rounds of one length can keep step with the timer, which then hits one place. */
		if (0x9e3779b9U * i * i >> 31)
			asm volatile("" : : "r"(*(volatile int *)&nr_outside));
	}
}

/* Gives one sample to the event for page faults. */
LETTER(f)(void)
{
	*fresh_page = 1;
}

LETTER(h)(int signal)
{
	for (int i = 0; i < 10000; i++)
		c();
}

static jmp_buf escape;

static __attr(__noreturn__) __attr(__noipa__) void leave(void)
{
	f();
	_longjmp(escape, 1);
}

LETTER(n)(void)
{
	leave();
}

#define SPAN(letter, name) { letter, __start_##name##_text, __stop_##name##_text }

static char letter_of(uint64_t ip)
{
	const struct { char letter; const char *start, *end; } spans[] = {
		SPAN('a', a), SPAN('b', b), SPAN('c', c), SPAN('f', f), SPAN('h', h), SPAN('n', n),
		SPAN('F', framed), SPAN('L', frameless), SPAN('L', liar), SPAN('P', poser),
#ifdef __x86_64__
		SPAN('T', trampoline), SPAN('G', leafy), SPAN('G', distant), SPAN('G', hopper),
		SPAN('G', trusting), SPAN('G', dated), SPAN('G', barrier), SPAN('G', padded),
		SPAN('G', padded_wide), SPAN('G', negated), SPAN('G', padded_negated),
		SPAN('G', divider), SPAN('G', checker), SPAN('K', checks),
#endif
		{ 'J', copy.start, copy.end },
	};

	for (int i = 0; i < ARRAY_SIZE(spans); i++) {
		if (ip >= (uintptr_t)spans[i].start && ip < (uintptr_t)spans[i].end)
			return spans[i].letter;
	}
	return '.';
}

/* Leaves out the frames outside of a(), if they are right. Ends with why the walk has. */
static const char *spell(const struct sample *sample)
{
	static char word[2 * MAX_FRAMES];
	int last = sample->nr - 1, nr = 0;

	/* libgcc's first frame is a() itself, and its second may be any call of that. */
	if (last >= nr_outside && letter_of(sample->ips[last - nr_outside + 1]) == 'a' &&
	    !memcmp(sample->ips + last - nr_outside + 3, outside + 2, 8 * (nr_outside - 2)))
		last -= nr_outside - 1;

	for (int i = last; i >= 0 && sample->ips[i] != PERF_CONTEXT_USER; i--)
		word[nr++] = letter_of(sample->ips[i]);
	sprintf(word + nr, " %d", end_of(sample));
	return word;
}

/* The last return address of libgcc's is not moved back into a call that never returns. */
static void settle_outside(const struct sample *sample)
{
	for (int i = 2; end_of(sample) == PERF_STACK_WHOLE && i < nr_outside; i++) {
		int at = sample->nr - nr_outside + i;

		if (at >= 0 && sample->ips[at] == outside[i] - 1)
			outside[i]--;
	}
}

static void open_walker(struct perf_event_attr attr)
{
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	attr.disabled = 1;
	event = open_event(&attr, 0, -1);
	must(!ioctl(event, PERF_EVENT_IOC_EH_FRAME, 0));
	ring_map(&ring, event, 256);
	nr_outside = 0;
}

/* A prime period, so that in the end the timer has met every instruction. */
static struct perf_event_attr timer(bool kernel)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_period = 100003;
	attr.exclude_kernel = !kernel;
	return attr;
}

static bool matches(const char *pattern, const char *word)
{
	regex_t regex;
	bool result;

	must(!regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB));
	result = !regexec(&regex, word, 0, NULL, 0);
	regfree(&regex);
	return result;
}

/* Every stack has to match @all, and some @some. Those around a() only have to be whole. */
static bool __attr(__noipa__) stacks_are(struct perf_event_attr attr, void (*function)(void),
					 int rounds, const char *all, const char *some)
{
	int samples = 0, wrong = 0, best = 0, unread = 0;
	char last[2 * MAX_FRAMES] = "";
	struct sample *sample;

	innermost = function;
	open_walker(attr);
	a(1);
	while (samples < ENOUGH) {
		ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
		a(rounds);
		ioctl(event, PERF_EVENT_IOC_DISABLE, 0);

		while ((sample = ring_next(&ring))) {
			const char *word;

			if (sample->header.type != PERF_RECORD_SAMPLE)
				continue;

			samples++;
			/* The kernel may be moving a page of the stack to another node. */
			if (end_of(sample) == PERF_STACK_NOT_READ ||
			    (end_of(sample) == PERF_STACK_NO_MEMORY && !attr.exclude_kernel)) {
				unread++;
				continue;
			}

			settle_outside(sample);
			word = spell(sample);
			if (!strcmp(word, last) || matches("^\\.+ 1$", word))
				continue;

			best += matches(some, word);
			if (!matches(all, word) && wrong++ < 5)
				ksft_print_msg("%s, at %#lx\n", word, sample->ips[1]);
			memcpy(last, word, sizeof(last));
		}
	}

	ring_unmap(&ring);
	close(event);
	ksft_print_msg("%d samples: %d wrong, %d unread, %d deepest\n", samples, wrong, unread,
		       best);
	return !wrong && best && unread < samples / 100;
}

/* The stack of f(), when @function leads to it. */
static __attr(__noipa__) const char *stack_under(void (*function)(void), int max_stack)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	const char *word = "none";
	struct sample *sample;

	attr.sample_period = 1;
	attr.exclude_kernel = 1;
	attr.sample_max_stack = max_stack;
	innermost = function;
	open_walker(attr);
	for (int tries = 0; tries < 100 && (tries < 1 || strstr(word, " 4")); tries++) {
		usleep(tries * 1000);
		fresh_page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
		a(1);
		ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
		while ((sample = ring_next(&ring))) {
			settle_outside(sample);
			if (letter_of(sample->ips[1]) == 'f')
				word = spell(sample);
		}
	}

	ring_unmap(&ring);
	close(event);
	return word;
}

FIXTURE(eh_frame) {
};

FIXTURE_SETUP(eh_frame)
{
	if (!kernel_has("PERF_EVENTS_EH_FRAME") || geteuid())
		SKIP(return, "needs root and CONFIG_PERF_EVENTS_EH_FRAME");
}

FIXTURE_TEARDOWN(eh_frame)
{
}

TEST_F(eh_frame, prologues_epilogues_and_realigned_huge_frames)
{
	EXPECT_TRUE(stacks_are(timer(false), c, 20000, "^a(bc?)? 1$", "abc"));
}

static void call_libraries(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	getppid();
	stay();
}

TEST_F(eh_frame, plt_vdso_and_system_calls)
{
	EXPECT_TRUE(stacks_are(timer(true), call_libraries, 2000, "^a(b\\.*)? 1$", "ab\\.{3}"));
}

static int do_nothing(void *unused)
{
	return 0;
}

static void fork_and_map(void)
{
	static char stack[1 << 14] __attr(__aligned__(16));

	must(!exit_code(clone(do_nothing, stack + sizeof(stack), SIGCHLD, NULL)));
	munmap(mmap(NULL, 100000, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
	       100000);
	stay();
}

TEST_F(eh_frame, fork_and_mmap_hold_the_locks_of_the_mappings)
{
	pthread_attr_t attr;
	size_t size;
	void *stack;

	/*
	 * If the children had this stack too, a page of it would be away while it is copied after
	 * each fork. ENOMEM is about the part that the stack has yet to grow into.
	 */
	ASSERT_EQ(pthread_getattr_np(pthread_self(), &attr), 0);
	ASSERT_EQ(pthread_attr_getstack(&attr, &stack, &size), 0);
	ASSERT_TRUE(!madvise(stack, size, MADV_DONTFORK) || errno == ENOMEM);

	EXPECT_TRUE(stacks_are(timer(true), fork_and_map, 20, "^a(b\\.*)? 1$", "ab\\.{2}"));
}

TEST_F(eh_frame, signal_handler_on_an_alternate_stack)
{
	struct sigaction action = { .sa_handler = h, .sa_flags = SA_ONSTACK | SA_RESTART };
	struct itimerval often = { { .tv_usec = 997 }, { .tv_usec = 997 } };
	stack_t other = { .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };

	ASSERT_EQ(sigaltstack(&other, NULL), 0);
	for (int with_info = 0; with_info < 2; with_info++) {
		action.sa_flags |= with_info * SA_SIGINFO;
		ASSERT_EQ(sigaction(SIGALRM, &action, NULL), 0);
		ASSERT_EQ(setitimer(ITIMER_REAL, &often, NULL), 0);
		EXPECT_TRUE(stacks_are(timer(false), c, 200000, "^(a(bc?)?|\\.+)(\\.(hc?)?)? 1$",
				       "abc\\.hc"));
	}
}

static void call_what_never_returns(void)
{
	if (!_setjmp(escape))
		n();
}

TEST_F(eh_frame, call_that_never_returns_stays_in_its_function)
{
	EXPECT_STREQ(stack_under(call_what_never_returns, 0), "ab.n.f 1");
}

static void leave_handler(int signal)
{
	leave();
}

static void call_null(void)
{
	void (*null)(void) = NULL;

	asm("" : "+r"(null));
	if (!_setjmp(escape))
		null();
	stay();
}

/* The dots are call_null(), NULL, the trampoline, the handler and leave(). */
TEST_F(eh_frame, call_of_a_bad_address_keeps_its_callers)
{
	struct sigaction action = { .sa_handler = leave_handler, .sa_flags = SA_NODEFER };

	ASSERT_EQ(sigaction(SIGSEGV, &action, NULL), 0);
	EXPECT_STREQ(stack_under(call_null, 0), "ab.....f 1");
}

static void run_coroutine(void)
{
	static ucontext_t here, there;
	static char stack[1 << 16];

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	there.uc_link = &here;
	makecontext(&there, f, 0);
	swapcontext(&here, &there);
}

TEST_F(eh_frame, coroutine_is_whole_at_its_first_function)
{
	EXPECT_STREQ(stack_under(run_coroutine, 0), ".f 1");
}

static typeof(framed) *through;
static void *target = f;
static char *higher_stack;

static void call_through(void)
{
#ifdef __s390x__
	/* A back chain does not say where this is, so b() needs a callee with rules to save it. */
	asm volatile("" : : : "r11");
#endif
	through(target, (long)higher_stack, 0, target);
	stay();
}

static const char *stack_through(typeof(framed) *function)
{
	through = function;
	return stack_under(call_through, 0);
}

static char *map_for_code(void *at, size_t size)
{
	return mmap(at, size, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

static void *generate(char *code, const char *start, const char *end)
{
	memcpy(code, start, end - start);
	__builtin___clear_cache(code, code + (end - start));
	copy = (typeof(copy)){ code, code + (end - start) };
	return code;
}

#define generated_at(code, name)	generate(code, __start_##name##_text, __stop_##name##_text)
#define generated(name)			generated_at(map_for_code(NULL, 1), name)

TEST_F(eh_frame, code_without_rules_is_crossed_by_its_frame_pointer)
{
	EXPECT_STREQ(stack_through(framed), "ab.Ff 1");
	EXPECT_STREQ(stack_through(generated(framed)), "ab.Jf 1");
}

TEST_F(eh_frame, code_that_has_taken_the_place_of_the_vdso_is_not_the_vdso)
{
	const size_t room = 1 << 20;
	char *place = map_for_code(NULL, room), *start = NULL, *end = NULL, line[PATH_MAX];
	FILE *maps = fopen("/proc/self/maps", "r");

	while (!start && fgets(line, sizeof(line), maps)) {
		if (strstr(line, "[vdso]"))
			must(sscanf(line, "%p-%p", &start, &end) == 2);
	}

	/* The guard keeps the new mapping from growing into a neighbour below it. */
	ASSERT_EQ(mprotect(place, room / 4, PROT_NONE), 0);
	place += room / 4;
	ASSERT_EQ(mremap(start, end - start, end - start, MREMAP_MAYMOVE | MREMAP_FIXED, place),
		  place);
	ASSERT_EQ(map_for_code(place, room / 2), place);
	EXPECT_STREQ(stack_through(generated_at(place + room / 4, framed)), "ab.Jf 1");
}

#ifdef __x86_64__
TEST_F(eh_frame, no_caller_is_skipped_where_generated_code_has_no_frame)
{
	EXPECT_STREQ(stack_through(barrier), "ab.Gf 1");
	target = c;
	through = generated(framed);
	EXPECT_TRUE(stacks_are(timer(false), call_through, 20000, "^a(b(\\.(Jc?)?)?)? 1$", "Jc"));
	through = generated(trampoline);
	EXPECT_TRUE(stacks_are(timer(false), call_through, 20000, "^a(b(\\.(Jc?)?)?)? 1$", "Jc"));
	through = leafy;
	EXPECT_TRUE(stacks_are(timer(false), call_through, 20000, "^a(b(\\.(GG?)?)?)? 1$", "GG"));
	through = dated;
	EXPECT_TRUE(stacks_are(timer(false), call_through, 20000, "^a(b(\\.(GG?)?)?)? 1$", "G"));
	through = distant;
	EXPECT_TRUE(stacks_are(timer(false), call_through, 20000, "^a(b(\\.(GG?)?)?)? 1$", "GG"));
}

TEST_F(eh_frame, go_keeps_its_caller_however_it_returns)
{
	typeof(through) ways[] = { padded, padded_wide, negated, padded_negated };

	for (int i = 0; i < ARRAY_SIZE(ways); i++) {
		through = ways[i];
		EXPECT_TRUE(stacks_are(timer(false), call_through, 20000,
				       "^a(b(\\.G?)?)? 1$", "G"));
	}
}

TEST_F(eh_frame, go_function_starts_at_its_stack_check_and_not_at_a_constant)
{
	through = divider;
	EXPECT_TRUE(stacks_are(timer(false), call_through, 20000, "^a(b(\\.G?)?)? 1$", "G"));
	through = checker;
	EXPECT_TRUE(stacks_are(timer(false), call_through, 20000, "^a(b(\\.(GK?)?)?)? 1$", "GK"));
}

TEST_F(eh_frame, frame_pointer_leads_back_from_a_higher_stack)
{
	char stack[1024] __attr(__aligned__(16)) = {};

	higher_stack = stack + sizeof(stack);
	EXPECT_STREQ(stack_through(hopper), "ab.GGf 1");
}

TEST_F(eh_frame, rule_of_a_caller_may_need_a_scratch_register)
{
	through = trusting;
	EXPECT_TRUE(stacks_are(timer(false), call_through, 20000, "^a(b(\\.(GG?)?)?)? 1$", "GG"));
}
#endif

TEST_F(eh_frame, no_frame_is_invented)
{
	EXPECT_STREQ(stack_through(frameless), "Lf 3");
	EXPECT_STREQ(stack_through(generated(frameless)), "Jf 3");
	EXPECT_STREQ(stack_through(liar), "Lf 7");
}

TEST_F(eh_frame, full_callchain_says_so)
{
	EXPECT_STREQ(stack_under(f, 2), "bf 2");
}

/* Maps a copy of this program, and returns where that has @function. */
static void *map_copy(int fd, void *at, const void *function)
{
	size_t size = lseek(fd, 0, SEEK_END);
	int flags = MAP_PRIVATE | (at ? MAP_FIXED : 0);
	char *start = mmap(at, size, PROT_READ | PROT_EXEC, flags, fd, 0);

	must(start != MAP_FAILED);
	copy = (typeof(copy)){ start, start + size };
	return start + ((char *)function - __executable_start);
}

static int copy_of_self(void)
{
	int fd = memfd_create("copy", 0), self = open("/proc/self/exe", O_RDONLY);

	must(sendfile(fd, self, NULL, INT_MAX) > 0);
	close(self);
	return fd;
}

/* With its rules, the liar leads to data. Without, to whatever its frame pointer does. */
static bool has_rules(void *function)
{
	return !strcmp(stack_through(function), "Jf 7");
}

TEST_F(eh_frame, rules_are_those_of_the_file_that_is_there_now)
{
	struct perf_event_attr attr = timer(false);
	int good = copy_of_self(), spoiled = copy_of_self();
	void *function = map_copy(good, NULL, liar), *start = (void *)copy.start, *moved;
	size_t size = copy.end - copy.start;

	/* This keeps the kernel's cache from one walk to the next. */
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	ASSERT_EQ(ioctl(open_event(&attr, 0, -1), PERF_EVENT_IOC_EH_FRAME, 0), 0);
	ASSERT_EQ(pwrite(spoiled, "no", 2, 0), 2);

	EXPECT_TRUE(has_rules(function));
	EXPECT_FALSE(has_rules(map_copy(spoiled, start, liar)));
	EXPECT_TRUE(has_rules(map_copy(good, start, liar)));

	moved = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_EQ(mremap(start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, moved), moved);
	copy = (typeof(copy)){ moved, moved + size };
	function += moved - start;
	EXPECT_TRUE(has_rules(function));

	usleep(50000);
	ASSERT_EQ(pwrite(good, "no", 2, 0), 2);
	EXPECT_FALSE(has_rules(function));
}

TEST_F(eh_frame, uretprobe_does_not_hide_the_caller)
{
	if (probe_return_of(b) < 0)
		SKIP(return, "needs uprobes");

	EXPECT_STREQ(stack_under(f, 0), "abf 1");
}

static bool stop_churning;

static void *churn(void *start)
{
	int fd = copy_of_self(), self = open("/proc/self/exe", O_RDONLY);
	size_t size = copy.end - copy.start;
	unsigned int seed = 1;

	while (!__atomic_load_n(&stop_churning, __ATOMIC_RELAXED)) {
		int noise = rand_r(&seed), what = rand_r(&seed) % 64;

		if (what == 0) {
			must(!ftruncate(fd, noise % size));
		} else if (what < 4) {
			lseek(fd, 0, SEEK_SET);
			must(sendfile(fd, self, &(off_t){ 0 }, size) > 0);
		} else if (what == 4) {
			close(fd);
			fd = copy_of_self();
		} else if (what < 8) {
			mprotect(start + (noise % size & -getpagesize()), 1, PROT_READ);
		} else if (what < 24) {
			mmap(start, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0);
		} else {
			must(pwrite(fd, &noise, sizeof(noise), rand_r(&seed) % size) > 0);
		}
	}
	return NULL;
}

/* The debug kernel is the judge of this one. */
TEST_F(eh_frame, file_is_remapped_truncated_and_overwritten_under_the_walk)
{
	char *function = map_copy(copy_of_self(), NULL, liar);
	int ends[16] = {}, samples = 0, entered = 0;
	struct sample *sample;
	pthread_t thread;

	ASSERT_EQ(pthread_create(&thread, NULL, churn, (void *)copy.start), 0);
	open_walker(timer(false));
	ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	for (unsigned int seed = 1; samples < 4 * ENOUGH;) {
		poser(function - rand_r(&seed) % (function - copy.start), 0, 0, NULL);
		while ((sample = ring_next(&ring))) {
			if (sample->header.type != PERF_RECORD_SAMPLE)
				continue;

			samples++;
			ends[end_of(sample)]++;
			entered += sample->nr > 2 && letter_of(sample->ips[2]) == 'J';
		}
	}

	__atomic_store_n(&stop_churning, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	EXPECT_GT(entered, samples / 10);
	EXPECT_EQ(ends[PERF_STACK_UNKNOWN], 0);
}

TEST_F(eh_frame, other_events_keep_their_frame_pointers_and_bad_calls_are_refused)
{
	struct perf_event_attr attr = timer(false);
	struct sample *sample;
	int plain;

	EXPECT_EQ(errno_of(ioctl(open_event(&attr, 0, -1), PERF_EVENT_IOC_EH_FRAME, 0)), EINVAL);
	open_walker(attr);
	ring_unmap(&ring);
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	plain = open_event(&attr, 0, -1);
	EXPECT_EQ(errno_of(ioctl(plain, PERF_EVENT_IOC_EH_FRAME, 2)), EINVAL);

	ring_map(&ring, plain, 16);
	while (!(sample = ring_next(&ring)))
		c();
	EXPECT_EQ(end_of(sample), PERF_STACK_UNKNOWN);
}

TEST_HARNESS_MAIN
