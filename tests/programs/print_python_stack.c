/* Prints a Python thread's frames, from the process whose memory is this one's standard input.
 * Arguments: the version, and the addresses of _PyRuntime, PyCode_Type and the thread's state. */
#include "cpython/frames.h"
#include "cpython/lines.h"
#include "cpython/strings.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_input(void *unused, uintptr_t address, void *into, size_t size)
{
    (void)unused;
    return pread(STDIN_FILENO, into, size, (off_t)address) == (ssize_t)size;
}

static void print_frame(const struct cpython *python, uintptr_t frame)
{
    char name[64], file[4096];
    uintptr_t code = cpython_frame_code(python, frame);
    if (cpython_is_entry_mark(python, frame) || !cpython_is_code(python, code))
        return;
    struct line_cursor cursor = cpython_first_line(python, code);
    cpython_seek_line(python, code, cpython_frame_offset(python, frame, code), &cursor);
    printf("%s %s:%d\n",
           cpython_read_string(python, CPYTHON_POINTER(python, code, code.name), name, sizeof name),
           cpython_read_string(python, CPYTHON_POINTER(python, code, code.file), file, sizeof file),
           cursor.line);
}

int main(int count, char **arguments)
{
    uintptr_t numbers[5] = {0};
    for (int i = 1; i < count && i < 5; i++)
        numbers[i] = strtoull(arguments[i], NULL, 10);
    struct cpython_build build = {.code_type = numbers[3]};
    struct cpython python = {{.read = read_input}, &build};
    if (!cpython_layout_for((unsigned)numbers[1], &python.memory, numbers[2], &build.layout)) {
        fputs("unknown version\n", stderr);
        return 1;
    }
    for (struct cpython_cursor at = cpython_innermost_frame(&python, numbers[4]); at.frame;
         cpython_next_frame(&python, &at))
        print_frame(&python, at.frame);
    return 0;
}
