#include "heap/process/page_copy.h"

#include "heap/process/maps.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = SMALLEST_PAGE, PAGES_PER_TABLE = 512, SLAB = 32 << 20 };

struct page_copy {
    int fd;
    size_t room;
    bool is_sealed;
    GHashTable *tables; /* each has the copies of so many neighbouring pages */
    GPtrArray *slabs;
    guint slabs_used;
    char *next, *end; /* what is free of the last of those */
};

static void unmap_slab(void *slab)
{
    munmap(slab, SLAB);
}

struct page_copy *page_copy_new(int fd, size_t room)
{
    struct page_copy *copy = g_new(struct page_copy, 1);
    *copy = (struct page_copy){fd, room, .tables = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               .slabs = g_ptr_array_new_with_free_func(unmap_slab)};
    return copy;
}

void page_copy_free(struct page_copy *copy)
{
    g_hash_table_unref(copy->tables);
    g_ptr_array_unref(copy->slabs);
    g_free(copy);
}

static char **entry_of(struct page_copy *copy, uintptr_t page)
{
    void *key = GSIZE_TO_POINTER(page / PAGE / PAGES_PER_TABLE);
    char **table = g_hash_table_lookup(copy->tables, key);
    if (!table)
        g_hash_table_insert(copy->tables, key, table = g_new0(char *, PAGES_PER_TABLE));
    return &table[page / PAGE % PAGES_PER_TABLE];
}

static bool add_slab(struct page_copy *copy)
{
    char *slab = copy->room >= SLAB
                     ? mmap(NULL, SLAB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : MAP_FAILED;
    if (slab == MAP_FAILED)
        return false;
    madvise(slab, SLAB, MADV_HUGEPAGE);
    g_ptr_array_add(copy->slabs, slab);
    copy->room -= SLAB;
    return true;
}

static bool use_next_slab(struct page_copy *copy)
{
    if (copy->slabs_used == copy->slabs->len && !add_slab(copy))
        return false;
    copy->next = copy->slabs->pdata[copy->slabs_used++];
    copy->end = copy->next + SLAB;
    return true;
}

void page_copy_prepare(struct page_copy *copy, size_t bytes)
{
    for (size_t done = 0; done < bytes && add_slab(copy); done += SLAB) {
        volatile char *slab = copy->slabs->pdata[copy->slabs->len - 1];
        for (size_t offset = 0; offset < MIN(bytes - done, SLAB); offset += PAGE)
            slab[offset] = 0;
    }
}

size_t page_copy_size(const struct page_copy *copy)
{
    return (size_t)copy->slabs_used * SLAB - (size_t)(copy->end - copy->next);
}

/* Not process_vm_readv, which would make a forked worker's shared pages its own. */
static size_t read_process(const struct page_copy *copy, uintptr_t address, void *into, size_t size)
{
    ssize_t got = TEMP_FAILURE_RETRY(pread(copy->fd, into, size, (off_t)address));
    return got > 0 ? (size_t)got : 0;
}

bool page_copy_add(struct page_copy *copy, uintptr_t start, uintptr_t end)
{
    for (uintptr_t page = align_down(start, PAGE); page < end;) {
        if (copy->next == copy->end && !use_next_slab(copy))
            return false;
        size_t lacking = 0;
        while (page + lacking < end && copy->next + lacking < copy->end && !*entry_of(copy, page + lacking))
            lacking += PAGE;
        size_t got = lacking ? read_process(copy, page, copy->next, lacking) / PAGE : 0;
        for (size_t i = 0; i < got; i++, copy->next += PAGE)
            *entry_of(copy, page + i * PAGE) = copy->next;
        page += MAX(got, 1) * PAGE;
    }
    return true;
}

void page_copy_seal(struct page_copy *copy)
{
    copy->is_sealed = true;
    g_ptr_array_set_size(copy->slabs, (gint)copy->slabs_used);
}

size_t page_copy_read(struct page_copy *copy, uintptr_t address, void *into, size_t size)
{
    if (!copy->is_sealed)
        page_copy_add(copy, address, address + size);
    size_t done = 0;
    while (done < size) {
        uintptr_t at = address + done;
        size_t part = MIN(size - done, PAGE - at % PAGE);
        const char *page = *entry_of(copy, at);
        if (page)
            memmove((char *)into + done, page + at % PAGE, part);
        else if (read_process(copy, at, (char *)into + done, part) < part)
            break;
        done += part;
    }
    return done;
}
