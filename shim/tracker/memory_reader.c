#include "shim/tracker/memory_reader.h"

#include "common/system.h"
#include "shim/base/thread.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { WORD = sizeof(uintptr_t), PAGES_PER_LOOKUP = 512 };

static long copy(struct memory_reader *reader, uintptr_t start, size_t length)
{
    if (reader->memory_fd >= 0)
        return syscall(SYS_pread64, reader->memory_fd, reader->words, length, start);
    struct iovec local = {reader->words, length}, remote = {(void *)start, length};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
}

bool reader_open(struct memory_reader *reader)
{
    /* The file first: a sandbox may kill a process that calls process_vm_readv. */
    reader->memory_fd = raw_open("/proc/self/mem", O_RDONLY);
    reader->pagemap_fd = raw_open("/proc/self/pagemap", O_RDONLY);
    reader->start = reader->end = 0;
    if (copy(reader, (uintptr_t)&reader->start, WORD) == WORD)
        return true;
    reader_close(reader);
    return false;
}

void reader_close(struct memory_reader *reader)
{
    if (reader->memory_fd >= 0)
        raw_close(reader->memory_fd);
    if (reader->pagemap_fd >= 0)
        raw_close(reader->pagemap_fd);
}

/* The length of the run of pages from `start` that are all in use, or all not. */
static size_t run_of_pages(const struct memory_reader *reader, uintptr_t start, size_t page, bool *in_use)
{
    enum { PRESENT_OR_SWAPPED = 62 };
    uint64_t entries[PAGES_PER_LOOKUP];
    long got = 0;
    for (size_t wanted = MAX(sizeof reader->words / page, 1);; wanted = PAGES_PER_LOOKUP) {
        got = syscall(SYS_pread64, reader->pagemap_fd, entries, wanted * sizeof *entries,
                      start / page * sizeof *entries);
        *in_use = got <= 0 || entries[0] >> PRESENT_OR_SWAPPED;
        if (*in_use || wanted == PAGES_PER_LOOKUP)
            break;
    }
    if (got <= 0)
        return sizeof reader->words;
    size_t pages = 1;
    while (pages < (size_t)got / sizeof *entries && (entries[pages] >> PRESENT_OR_SWAPPED != 0) == *in_use)
        pages++;
    return pages * page;
}

/* Fills the buffer from the page of `address`, up to about `end`. Returns where the next attempt may start.
 */
static uintptr_t fill(struct memory_reader *reader, uintptr_t address, uintptr_t end)
{
    size_t page = (size_t)getpagesize();
    uintptr_t start = address & -page;
    bool in_use;
    size_t length = run_of_pages(reader, start, page, &in_use);
    reader->start = reader->end = start;
    if (!in_use)
        return start + length;
    /* Reading ahead pays while going through memory in order, and not while following pointers. */
    long got = copy(reader, start, MIN(MIN(length, sizeof reader->words), (end - start + page - 1) & -page));
    reader->end = start + (size_t)MAX(got, 0);
    return start + page;
}

const uintptr_t *reader_next_words(struct memory_reader *reader, uintptr_t *start, uintptr_t end,
                                   size_t *count)
{
    if (*start < reader->start || *start >= reader->end) {
        bool in_order = *start - reader->end < sizeof reader->words;
        uintptr_t next = fill(reader, *start, in_order ? *start + sizeof reader->words : end);
        if (*start >= reader->end) {
            *start = next;
            *count = 0;
            return reader->words;
        }
    }
    const uintptr_t *words = reader->words + (*start - reader->start) / WORD;
    *count = (MIN(end, reader->end) - *start) / WORD;
    *start += *count * WORD;
    return words;
}

uintptr_t reader_word(struct memory_reader *reader, uintptr_t address)
{
    size_t count;
    const uintptr_t *words = reader_next_words(reader, &address, address + WORD, &count);
    return count ? *words : 0;
}
