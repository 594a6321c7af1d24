/* The message behind mleak_alloc_error. */
#ifndef MLEAK_ALLOCATOR_ERRORS_H
#define MLEAK_ALLOCATOR_ERRORS_H

#include <mleak/alloc.h>

enum { MESSAGE_SIZE = 512 };

/* The arguments may include failure_detail(). */
__attribute__((format(printf, 2, 3), cold)) void describe_failure(mleak_alloc_status status,
                                                                  const char *format, ...);

#define fail(status, ...) (describe_failure(status, __VA_ARGS__), (status))
#define fail_for_records() fail(MLEAK_ALLOC_OUT_OF_MEMORY, "malloc refused the allocator's own records")
#define fail_for_null() fail(MLEAK_ALLOC_INVALID_ARGUMENT, "%s was given NULL", __func__)

/* The latest message, without its status. */
const char *failure_detail(void);

struct size_text {
    char text[24];
};

struct size_text size_text(uint64_t bytes);

#endif
