// SPDX-License-Identifier: GPL-2.0
/*
 * What a stack says: which frames are the program's own, and what the others wait for.
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "runtime.h"

/* Frames of the C library are the first few; a runtime's come soon after. */
#define NEAR_FRAMES	8
#define FAR_FRAMES	16

/* A Java thread sleeps on a futex of its own, whatever it waits for. */
#define JVM_REMARK	"; the JVM keeps its owner, if any, to itself: see jcmd PID Thread.print"

/* The first that fits is taken. */
static const struct waits_sign signs[] = {
	{ "PyThread_acquire_lock", "Python lock", RANK_UNSURE,
	  .remark = "; Python keeps its owner, if any, to itself" },
	{ "ObjectMonitor::enter", "Java monitor", RANK_BLOCKED, JVM_REMARK, true,
	  .retries = true },
	{ "ObjectMonitor::ReenterI", "Java monitor", RANK_BLOCKED, JVM_REMARK, true,
	  .retries = true },
	{ "Thread.join", "a Java thread to end, in a join", RANK_FOLLOWS, .no_address = true },
	{ "ObjectMonitor::wait", "a notify, in Java's Object.wait", RANK_IDLE, .no_address = true },
	{ "JVM_Sleep", "the end of Java's Thread.sleep", RANK_ASLEEP, .no_address = true },
	{ "ThreadPoolExecutor.getTask", "a task for its Java pool", RANK_IDLE, .no_address = true,
	  .far = true },
	{ "FutureTask.awaitDone", "the result of a Java task", RANK_BLOCKED, .no_address = true,
	  .far = true },
	{ "ReentrantLock.lock", "Java lock", RANK_BLOCKED, JVM_REMARK, true, .far = true },
	{ "Unsafe_Park", "Java lock, queue or condition", RANK_UNSURE, JVM_REMARK,
	  .no_address = true },
	{ "SafepointSynchronize::block", "the end of a JVM's safepoint", RANK_BLOCKED,
	  .no_address = true },
	{ "VMThread::execute", "the JVM's VM Thread", RANK_BLOCKED, .no_address = true },
	{ "Threads::destroy_vm", "the Java threads to end, in a join", RANK_FOLLOWS,
	  .no_address = true },
	{ "Monitor::wait", "a chore of the JVM", RANK_IDLE, .no_address = true, .chores = true },
	{ "PosixSemaphore::", "a chore of the JVM", RANK_IDLE, .no_address = true, .chores = true },
	{ "runtime.sysmon", "a chore of Go's runtime", RANK_IDLE, .no_address = true,
	  .chores = true, .any_call = true },
	{ "names_worker__run", "a chore of perf", RANK_IDLE, .no_address = true, .chores = true,
	  .any_call = true },
	{ "runtime.futex", "a goroutine to run", RANK_IDLE, .no_address = true },
	{ "ProcSleep", "a PostgreSQL lock", RANK_BLOCKED, "; see pg_blocking_pids()",
	  .no_address = true, .any_call = true },
	{ "::lock_contended", "Rust mutex", .rank = RANK_BLOCKED },
	{ "::read_contended", "Rust rwlock", .rank = RANK_BLOCKED },
	{ "::write_contended", "Rust rwlock", .rank = RANK_BLOCKED },
	{ "std::sync::mpmc::", "Rust channel", .rank = RANK_IDLE },
	{ "Condvar", "condition variable", .rank = RANK_IDLE },
	{ "uv_sem_wait", "semaphore", .rank = RANK_IDLE },
	{ "pthread_cond_", "condition variable", .rank = RANK_IDLE },
	{ "sem_wait", "semaphore", .rank = RANK_UNSURE },
	{ "sem_timedwait", "semaphore", .rank = RANK_UNSURE },
	{ "sem_clockwait", "semaphore", .rank = RANK_UNSURE },
	{ "pthread_barrier_wait", "barrier", .rank = RANK_FOLLOWS },
	{ "pthread_rwlock_", "rwlock", .rank = RANK_BLOCKED },
	{ "pthread_mutex_", "mutex", .rank = RANK_BLOCKED },
	{}
};

/* The interpreter has no other condition variable, and is stripped of the name take_gil. */
static const struct waits_sign gil = {
	"pthread_cond_", "Python's GIL", RANK_BLOCKED, .no_address = true, .retries = true
};

/* The place of the innermost such frame among the first @depth in user code, or -1. */
static int find_caller(const struct waits_stack *stack, const char *text, u32 depth)
{
	for (u32 i = 0, seen = 0; i < stack->nr && seen < depth; i++) {
		const struct waits_frame *frame = stack->frames[i];

		seen += !frame->kernel;
		if (!frame->kernel && (strstr(frame->name, text) || strstr(frame->file, text)))
			return i;
	}

	return -1;
}

bool waits_stack__is_called_from(const struct waits_stack *stack, const char *text)
{
	return find_caller(stack, text, NEAR_FRAMES) >= 0;
}

/* A frame without a symbol has no file, only a name that starts with it. */
static const char *file_of(const struct waits_frame *frame)
{
	return frame->file[0] ? frame->file : frame->name;
}

static bool starts_with_any(const char *text, const char * const *prefixes)
{
	while (*prefixes && !strstarts(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool waits_for_gil(const struct waits_stack *stack)
{
	static const char * const pythons[] = { "python", "libpython", NULL };
	int at = find_caller(stack, gil.caller, NEAR_FRAMES);

	while (at >= 0 && at < (int)stack->nr && strstr(stack->frames[at]->name, gil.caller))
		at++;
	return at >= 0 && at < (int)stack->nr &&
	       starts_with_any(file_of(stack->frames[at]), pythons);
}

const struct waits_sign *waits_stack__sign(const struct waits_stack *stack, bool futex)
{
	/* Many threads have one stack, so this is kept with it. */
	const struct waits_sign **known = &((struct waits_stack *)stack)->signs[futex],
				*sign = signs;

	if (*known)
		return *known;

	while (sign->caller &&
	       ((!futex && !sign->any_call) ||
		find_caller(stack, sign->caller, sign->far ? FAR_FRAMES : NEAR_FRAMES) < 0))
		sign++;

	*known = futex && waits_for_gil(stack) ? &gil : sign;
	return *known;
}

/* What a static program has of its C library goes by name. */
static bool is_system_call(const char *name)
{
	static const char names[] =
		" accept accept4 clock_nanosleep connect epoll_pwait epoll_wait fcntl fdatasync flock"
		" fsync futex_wait ioctl nanosleep pause poll ppoll pread pselect pwrite read readv"
		" recv recvfrom recvmsg sccp select send sendmsg sendto sigsuspend sleep syscall"
		" usleep wait4 waitid waitpid write writev ";
	char word[32];

	scnprintf(word, sizeof(word), " %s ", name);
	return word[strlen(word) - 1] == ' ' && strstr(names, word);
}

/* A Java method's name follows its result, and a Python function's file follows its name. */
static bool is_in_class_library(const char *name)
{
	static const char * const packages[] = { "java.", "jdk.", "sun.", NULL };
	const char *method = strchr(name, ' ');

	if (strstarts(name, "py::"))
		return strstr(name, "/lib/python") && !strstr(name, "-packages/");

	return method && starts_with_any(method + 1, packages);
}

/* What a JIT makes to get from one method to the next. */
static bool is_glue(const struct waits_frame *frame)
{
	static const char * const names[] = {
		"_", "Interpreter", "StubRoutines", "I2C/C2I", "Builtin", "BytecodeHandler", NULL
	};

	return waits_frame__is_generated(frame) &&
	       (starts_with_any(frame->name, names) || strstr(frame->name, "Runtime1 stub") ||
		strstr(frame->name, "table stub"));
}

bool waits_frame__is_of_program(const struct waits_frame *frame)
{
	static const char * const files[] = {
		"libc.so", "libc-", "ld-", "libpthread", "libstdc++", "libc++", "libgcc_s",
		"libstd-", "libjvm", "libjli", "libjava", "libnio", "libnet.so", "libuv", "libev",
		"libnode", "[vdso]", NULL
	};
	static const char * const functions[] = {
		"__", "_IO_", "_start", "pthread_", "sem_", "std::", "<std::", "void std::",
		"core::", "<core::", "alloc::", "<alloc::", "runtime.", "runtime/", "internal/",
		"syscall.", "uv_", "node::", "v8::", "Builtins_", NULL
	};

	return !frame->kernel && frame->file[0] && !starts_with_any(frame->file, files) &&
	       !starts_with_any(frame->name, functions) && !is_system_call(frame->name) &&
	       !is_in_class_library(frame->name) && !is_glue(frame);
}

bool waits_frame__is_generated(const struct waits_frame *frame)
{
	return !strcmp(frame->file, WAITS_GENERATED);
}

bool waits_stack__has(const struct waits_stack *stack, const struct waits_frame *frame)
{
	u32 i = 0;

	while (i < stack->nr && stack->frames[i] != frame)
		i++;
	return i < stack->nr;
}

/* Generated code comes first, as any native frames inside it are its interpreter's. */
static u32 place_of_function(const struct waits_stack *stack)
{
	u32 found = stack->nr;

	for (u32 i = 0; i < stack->nr; i++) {
		if (!waits_frame__is_of_program(stack->frames[i]))
			continue;
		if (waits_frame__is_generated(stack->frames[i]))
			return i;
		found = min(found, i);
	}

	return found;
}

/* Is the program's function in generated code? */
bool waits_stack__is_of_script(const struct waits_stack *stack)
{
	u32 i = place_of_function(stack);

	return i < stack->nr && waits_frame__is_generated(stack->frames[i]);
}

/* The outermost named frame below the program's function, such as usleep; or else NULL. */
const char *waits_stack__library_call(const struct waits_stack *stack)
{
	u32 i = place_of_function(stack);

	while (i && i < stack->nr && is_glue(stack->frames[i - 1]))
		i--;
	if (i == stack->nr || !i || stack->frames[i - 1]->kernel || !stack->frames[i - 1]->file[0])
		return NULL;

	return stack->frames[i - 1]->name;
}

/* The innermost function of the program itself, or else NULL. */
const char *waits_stack__function(const struct waits_stack *stack)
{
	struct waits_stack *known = (struct waits_stack *)stack;
	u32 i;

	if (!known->function) {
		i = place_of_function(stack);
		known->function = i < stack->nr ? stack->frames[i]->name : "";
	}

	return known->function[0] ? known->function : NULL;
}

static bool has_frame(const struct waits_stack *stack, const char *text)
{
	for (u32 i = 0; i < stack->nr; i++) {
		if (strstarts(stack->frames[i]->name, text) ||
		    strstarts(stack->frames[i]->file, text))
			return true;
	}

	return false;
}

static const char *advice_for(const struct waits_stack *stack)
{
	if (has_frame(stack, "runtime.mstart") || has_frame(stack, "runtime.futex"))
		return "is a Go program, and perf sees its threads but not its goroutines. "
		       "For those, use its /debug/pprof/goroutine.";
	if (!has_frame(stack, WAITS_GENERATED "+"))
		return NULL;
	if (has_frame(stack, "libjvm"))
		return "has Java frames without names. For a JIT map, run jcmd PID "
		       "Compiler.perfmap; for callers, the JVM needs -XX:+PreserveFramePointer.";
	if (has_frame(stack, "v8::"))
		return "has JavaScript frames without names. For a JIT map, start node with "
		       "--perf-basic-prof --interpreted-frames-native-stack.";

	return "has generated code without names. "
	       "Its runtime has to write a JIT map, /tmp/perf-PID.map.";
}

/* Once for each runtime. */
void waits__note_runtimes(struct waits *waits)
{
	struct hashmap *seen = waits__new_index(waits);
	struct waits_thread *thread;
	const char *advice;

	waits_array__for_each(&waits->threads, thread) {
		if (waits__lookup(seen, (long)thread->stack))
			continue;

		waits__index(seen, (long)thread->stack, thread);
		advice = advice_for(thread->stack);
		if (!advice || waits__lookup(seen, (long)advice))
			continue;

		waits__index(seen, (long)advice, thread);
		waits__append(waits, &waits->notes,
			      waits__text(waits, "Process %u %s", thread->process->pid, advice));
	}
}
