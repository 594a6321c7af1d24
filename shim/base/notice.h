/* The shim's few words to the user. */
#ifndef MLEAK_BASE_NOTICE_H
#define MLEAK_BASE_NOTICE_H

/* Remembers which file stderr is. Only a tree's root calls it: a child's stderr is often its parent's data.
 */
void notices_enable(void);
void notices_disable(void);

/* Once exit has begun, keeps stderr open past the many programs that close it on their way out. */
void notices_keep_stream(void);

/* A descriptor for the original stderr, or -1: its number may belong to one of the program's files by now. */
int notice_stream(void);

/* Writes "mleak: ...\n" there. Needs 5 KiB of stack. */
__attribute__((format(printf, 1, 2))) void notice(const char *format, ...);

/* strerror without locale look-ups, which allocate. */
const char *error_text(int error);

#endif
