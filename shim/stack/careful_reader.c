#include "shim/stack/careful_reader.h"

#include "common/system.h"
#include "shim/base/side_stack.h"
#include "shim/base/thread.h"
#include "shim/stack/python.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LINE_SIZE = 512, LINES = 32 };

struct reading {
    void (*work)(const struct cpython *, void *);
    void *argument;
};

/* An object's fields are read one by one, and a system call costs far more than the bytes that it copies. */
struct cache {
    int fd;
    uintptr_t starts[LINES];
    char lines[LINES][LINE_SIZE];
};

static bool read_through_cache(void *context, uintptr_t address, void *into, size_t size)
{
    struct cache *cache = context;
    for (size_t part; size; address += part, into = (char *)into + part, size -= part) {
        uintptr_t start = address / LINE_SIZE * LINE_SIZE;
        size_t line = address / LINE_SIZE % LINES;
        if (cache->starts[line] != start)
            cache->starts[line] =
                syscall(SYS_pread64, cache->fd, cache->lines[line], LINE_SIZE, start) == LINE_SIZE ? start
                                                                                                   : 0;
        if (!cache->starts[line])
            return false;
        part = MIN(size, start + LINE_SIZE - address);
        memcpy(into, cache->lines[line] + (address - start), part);
    }
    return true;
}

static void open_and_work(void *context)
{
    const struct reading *reading = context;
    struct cache cache = {.fd = raw_open("/proc/self/mem", O_RDONLY)};
    if (cache.fd < 0)
        return;
    reading->work(&(struct cpython){{read_through_cache, &cache}, &python.build}, reading->argument);
    raw_close(cache.fd);
}

void read_carefully(void (*work)(const struct cpython *, void *), void *argument)
{
    if (python_interpreter())
        run_on_side_stack(open_and_work, &(struct reading){work, argument});
}
