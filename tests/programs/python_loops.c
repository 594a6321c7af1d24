/* A library for ctypes, which asks cpython/ about the code and the running frames of its own process. */
#include "cpython/counters.h"
#include "cpython/frames.h"
#include "cpython/lines.h"
#include "support.h"

#include <fcntl.h>

static int memory;
static struct cpython_build build;
size_t read_count, first_failing_read = SIZE_MAX;

static bool read_own(void *context, uintptr_t address, void *into, size_t size)
{
    (void)context;
    return read_count++ < first_failing_read && pread(memory, into, size, (off_t)address) == (ssize_t)size;
}

static const struct cpython python = {{NULL, NULL}, &build}, wary = {{read_own, NULL}, &build};

const struct cpython *inspect(unsigned version, uintptr_t runtime, uintptr_t code_type)
{
    CHECK((memory = open("/proc/self/mem", O_RDONLY)) >= 0);
    CHECK(cpython_layout_for(version, &python.memory, runtime, &build.layout));
    build.code_type = code_type;
    return &python;
}

int line_of(uintptr_t code, long offset)
{
    struct line_cursor cursor = cpython_first_line(&python, code);
    cpython_seek_line(&python, code, offset, &cursor);
    return cursor.line;
}

/* The thread's innermost frame that runs this code. */
uintptr_t frame_of(uintptr_t state, uintptr_t code)
{
    struct cpython_cursor cursor = cpython_innermost_frame(&python, state);
    while (cursor.frame && cpython_frame_code(&python, cursor.frame) != code)
        cpython_next_frame(&python, &cursor);
    CHECK(cursor.frame);
    return cursor.frame;
}

long offset_of(uintptr_t frame)
{
    return cpython_frame_offset(&python, frame, cpython_frame_code(&python, frame));
}

bool read_counter(uintptr_t frame, const struct cpython_loop *loop, struct cpython_count *count)
{
    return cpython_read_counter(&python, &wary, frame, loop, count);
}
