#include "heap/process/memory.h"

#include "common/system.h"
#include "heap/process/maps.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    PAGE = SMALLEST_PAGE,
    SLOTS = 8161,    /* a prime, so that aligned arenas do not all want the same slots */
    MOST_AHEAD = 16, /* pages in one read */
    UNCACHED = MOST_AHEAD * PAGE,
    READS_PER_LOOK = 1 << 15, /* at the clock */
    READS_PER_PAGE = 32,      /* what one from the kernel counts as */
    PAGES_PER_LOOKUP = 512,   /* in the page map */
};

struct memory {
    int fd, page_map;
    struct page_copy *copy; /* or NULL */
    const char *root;
    GArray *regions;
    GStringChunk *paths;
    uint64_t deadline_ns;
    size_t reads; /* since the last look at the clock */
    bool has_expired;
    uintptr_t expected;    /* the page after the last read */
    size_t streak;         /* how many pages have been read in a row */
    uintptr_t tags[SLOTS]; /* a page's number plus one, or 0 */
    unsigned char (*pages)[PAGE];
};

struct memory *memory_open(int fd, const char *maps)
{
    struct memory *memory = g_new0(struct memory, 1);
    memory->fd = fd;
    memory->page_map = -1;
    memory->root = "";
    memory->deadline_ns = UINT64_MAX;
    memory->paths = g_string_chunk_new(4096);
    memory->regions = maps_parse(maps, memory->paths);
    memory->pages = g_malloc_n(SLOTS, PAGE);
    return memory;
}

void memory_close(struct memory *memory)
{
    if (!memory)
        return;
    g_array_unref(memory->regions);
    g_string_chunk_free(memory->paths);
    g_free(memory->pages);
    g_free(memory);
}

void memory_set_page_map(struct memory *memory, int fd)
{
    memory->page_map = fd;
}

void memory_set_copy(struct memory *memory, struct page_copy *copy)
{
    memory->copy = copy;
}

void memory_set_root(struct memory *memory, const char *root)
{
    memory->root = g_string_chunk_insert(memory->paths, root);
}

const char *memory_root(const struct memory *memory)
{
    return memory->root;
}

void memory_set_deadline(struct memory *memory, uint64_t processor_ns)
{
    memory->deadline_ns = processor_ns;
    memory->has_expired = false;
}

bool memory_has_expired(const struct memory *memory)
{
    return memory->has_expired;
}

static inline bool may_read(struct memory *memory, size_t reads)
{
    if (G_UNLIKELY((memory->reads += reads) >= READS_PER_LOOK)) {
        memory->reads = 0;
        memory->has_expired = time_ns(CLOCK_PROCESS_CPUTIME_ID) > memory->deadline_ns;
    }
    return !memory->has_expired;
}

const struct region *memory_regions(const struct memory *memory, size_t *count)
{
    *count = memory->regions->len;
    return (const struct region *)memory->regions->data;
}

bool memory_maps_file(const struct memory *memory, const char *part)
{
    for (guint i = 0; i < memory->regions->len; i++)
        if (strstr(g_array_index(memory->regions, struct region, i).path, part))
            return true;
    return false;
}

const struct region *memory_region_at(const struct memory *memory, uintptr_t address)
{
    return ranges_at(memory->regions, address);
}

/* How many bytes may be read from here to the end of the region. */
static size_t readable_from(const struct memory *memory, uintptr_t address)
{
    const struct region *region = memory_region_at(memory, address);
    return region && region_may_be_read(region) ? region->end - address : 0;
}

static size_t fetch(struct memory *memory, uintptr_t address, void *into, size_t size)
{
    if (!size || !may_read(memory, size / PAGE * READS_PER_PAGE))
        return 0;
    if (memory->copy)
        return page_copy_read(memory->copy, address, into, size);
    ssize_t got = TEMP_FAILURE_RETRY(pread(memory->fd, into, size, (off_t)address));
    return got > 0 ? (size_t)got : 0;
}

/* Reads ahead only after a streak, since most reads are scattered. */
static bool load(struct memory *memory, uintptr_t page, size_t slot)
{
    size_t room = MIN(readable_from(memory, page * PAGE) / PAGE, SLOTS - slot);
    if (!room)
        return false;
    if (page != memory->expected)
        memory->streak = 0;
    size_t wanted = MIN(CLAMP(memory->streak / 2, 1, MOST_AHEAD), room);
    size_t got = fetch(memory, page * PAGE, memory->pages[slot], wanted * PAGE) / PAGE;
    for (size_t i = 0; i < wanted; i++)
        memory->tags[slot + i] = i < got ? page + i + 1 : 0;
    memory->expected = page + got;
    memory->streak += got;
    return got > 0;
}

/* Valid to the end of its page, until the next read. */
static inline const unsigned char *cached(struct memory *memory, uintptr_t address)
{
    uintptr_t page = address / PAGE;
    size_t slot = page % SLOTS;
    if (!may_read(memory, 1) || (G_UNLIKELY(memory->tags[slot] != page + 1) && !load(memory, page, slot)))
        return NULL;
    return memory->pages[slot] + address % PAGE;
}

static size_t copy_some(struct memory *memory, uintptr_t address, void *into, size_t size)
{
    if (size >= UNCACHED) {
        size_t room = readable_from(memory, address);
        return fetch(memory, address, into, MIN(size, room));
    }
    const unsigned char *bytes = cached(memory, address);
    if (!bytes)
        return 0;
    size = MIN(size, PAGE - address % PAGE);
    /* Not memcpy: knowing the bound, GCC would inline a string instruction that is slow to start. */
    memmove(into, bytes, size);
    return size;
}

bool memory_read(struct memory *memory, uintptr_t address, void *into, size_t size)
{
    for (size_t done = 0, copied; done < size; done += copied) {
        copied = copy_some(memory, address + done, (char *)into + done, size - done);
        if (!copied)
            return false;
    }
    return true;
}

static bool is_written(uint64_t entry)
{
    return entry >> PAGEMAP_SWAPPED & 1 ||
           (entry >> PAGEMAP_PRESENT & 1 && !(entry >> PAGEMAP_FILE_OR_SHARED & 1));
}

/* The first address whose page is as wanted, or where the page map ends. */
static uintptr_t seek_page(struct memory *memory, uintptr_t address, uintptr_t end, bool written)
{
    uint64_t entries[PAGES_PER_LOOKUP];
    size_t page = (size_t)getpagesize();
    /* Written pages come in runs, so the first is looked up alone. */
    for (size_t wanted = 1; address < end && may_read(memory, READS_PER_PAGE); wanted = PAGES_PER_LOOKUP) {
        ssize_t got = pread(memory->page_map, entries, wanted * sizeof *entries,
                            (off_t)(address / page * sizeof *entries));
        if (got < (ssize_t)sizeof *entries)
            break;
        for (size_t i = 0; i < (size_t)got / sizeof *entries; i++, address = (address / page + 1) * page)
            if (is_written(entries[i]) == written)
                return MIN(address, end);
    }
    return MIN(address, end);
}

uintptr_t memory_next_written(struct memory *memory, uintptr_t address, uintptr_t end)
{
    return seek_page(memory, address, end, true);
}

struct range memory_next_written_range(struct memory *memory, uintptr_t address, uintptr_t end)
{
    uintptr_t first = seek_page(memory, address, end, true), last = seek_page(memory, first, end, false);
    return (struct range){first, last > first ? last : end}; /* the second if there is no page map */
}

uintptr_t memory_word(struct memory *memory, uintptr_t address)
{
    uintptr_t word = 0;
    if (G_UNLIKELY(address % PAGE > PAGE - sizeof word))
        return memory_read(memory, address, &word, sizeof word) ? word : 0;
    const unsigned char *bytes = cached(memory, address);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return word;
}
