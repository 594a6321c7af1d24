/* Facts about the machine that both the shim and the command need. Nothing here allocates, is a
 * cancellation point, or passes through a call that the shim records. */
#ifndef MLEAK_COMMON_SYSTEM_H
#define MLEAK_COMMON_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

/* Bits of an entry of /proc/PID/pagemap. */
enum { PAGEMAP_EXCLUSIVE = 56, PAGEMAP_FILE_OR_SHARED = 61, PAGEMAP_SWAPPED = 62, PAGEMAP_PRESENT = 63 };

/* getenv, which some programs (bash) replace with one that does not work before main. Empty counts as unset.
 */
const char *variable(const char *name);

int raw_open(const char *path, int flags);
void raw_close(int fd);
bool raw_write_all(int fd, const void *data, size_t length);

/* Reads up to size - 1 bytes and appends a NUL. Returns the length, or -1. */
long read_small_file(const char *path, char *text, size_t size);

/* The number after `key` at the start of a line, or -1. */
int64_t field_after(const char *text, const char *key);

uint64_t time_ns(clockid_t clock);
uint64_t timeval_ns(struct timeval time);

/* Equal for two processes exactly when their pids mean the same. */
uint64_t machine_identity(void);

/* The host's name, made safe for use in a file name. */
void host_name(char *name, size_t size);

/* A number from /proc/PID/stat, counting fields from 1 as proc(5) does; 0 if it is missing. */
uint64_t stat_field(const char *text, int number);

/* Whether that text is a zombie's, or a process's that the kernel has begun to take apart. */
bool stat_shows_an_end(const char *text);

/* When the process started, in the kernel's ticks; 0 if it has ended. Pid 0 is the caller. */
uint64_t process_start_time(int pid);

/* The length of one of those ticks. */
uint64_t clock_tick_ns(void);

/* The same moment in calendar time, rounded down to a tick; 0 if it has ended. */
uint64_t process_started_ns(int pid);

/* How many processes the kernel has killed for this cgroup's lack of memory, or -1 if that cannot be read. */
int64_t cgroup_oom_kills(void);

/* The most memory that the machine and the caller's cgroups allow, in bytes. */
uint64_t memory_limit(void);

/* How much of that is still to be had. */
int64_t memory_headroom(void);

/* Makes the caller the first that the kernel kills when memory runs out. */
void offer_to_oom_killer(void);

#endif
