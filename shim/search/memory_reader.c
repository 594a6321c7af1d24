#include "shim/search/memory_reader.h"

#include "common/system.h"
#include "shim/base/thread.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { WORD = sizeof(uintptr_t) };

static long copy(const struct memory_reader *reader, void *into, uintptr_t start, size_t length)
{
    if (reader->memory_fd >= 0)
        return syscall(SYS_pread64, reader->memory_fd, into, length, start);
    struct iovec local = {into, length}, remote = {(void *)start, length};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
}

bool reader_open(struct memory_reader *reader)
{
    /* The file first: a sandbox may kill a process that calls process_vm_readv. */
    reader->memory_fd = raw_open("/proc/self/mem", O_RDONLY);
    page_map_open(&reader->pages);
    reader->start = reader->end = 0;
    if (copy(reader, reader->words, (uintptr_t)&reader->start, WORD) == WORD)
        return true;
    reader_close(reader);
    return false;
}

void reader_close(struct memory_reader *reader)
{
    if (reader->memory_fd >= 0)
        raw_close(reader->memory_fd);
    page_map_close(&reader->pages);
}

/* Fills the buffer from the page of `address`. Returns where the next attempt may start. */
static uintptr_t fill(struct memory_reader *reader, uintptr_t address, uintptr_t end)
{
    size_t page = (size_t)getpagesize();
    uintptr_t start = address & -page;
    /* Reading ahead pays while going through memory in order, and not while following pointers. */
    bool in_order = address - reader->end < sizeof reader->words, matters;
    size_t wanted =
        in_order ? sizeof reader->words : MIN(sizeof reader->words, (end - start + page - 1) & -page);
    size_t length = page_map_run(&reader->pages, start, end, wanted, &matters);
    reader->start = reader->end = start;
    if (!matters)
        return start + length;
    long got = copy(reader, reader->words, start, length);
    reader->end = start + (size_t)MAX(got, 0);
    return start + page;
}

const uintptr_t *reader_next_words(struct memory_reader *reader, uintptr_t *start, uintptr_t end,
                                   size_t *count)
{
    if (*start < reader->start || *start >= reader->end) {
        uintptr_t next = fill(reader, *start, end);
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

uintptr_t reader_peek(const struct memory_reader *reader, uintptr_t address)
{
    if (address >= reader->start && address < reader->end)
        return reader->words[(address - reader->start) / WORD];
    uintptr_t word = 0;
    return copy(reader, &word, address, WORD) == WORD ? word : 0;
}
