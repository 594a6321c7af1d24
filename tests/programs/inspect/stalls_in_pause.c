/* For LD_PRELOAD in `mleak inspect`, which lists a process's descriptors while that is paused. In the pause
 * whose number is in STALL_IN, this says "held" and waits for a byte on stdin. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ssize_t readlink(const char *path, char *target, size_t size)
{
    static long pauses;
    const char *wanted = getenv("STALL_IN");
    if (wanted && strstr(path, "/fd/0") && ++pauses == strtol(wanted, NULL, 10)) {
        if (write(STDERR_FILENO, "held\n", 5) != 5 || read(STDIN_FILENO, target, 1) != 1)
            _exit(99);
    }
    return readlinkat(AT_FDCWD, path, target, size);
}
