#include "shim/search/search.h"

#include "shim/base/arch.h"
#include "shim/base/maps.h"
#include "shim/base/options.h"
#include "shim/base/side_stack.h"
#include "shim/base/thread.h"
#include "shim/gauges/allocator.h"
#include "shim/search/candidates.h"
#include "shim/search/deadline.h"
#include "shim/search/memory_reader.h"
#include "shim/stack/python.h"
#include "shim/stack/python_frames.h"
#include "shim/stack/stack.h"
#include "shim/writer/writer.h"

#include "common/system.h"

#include <unistd.h>

enum { WORD = sizeof(uintptr_t), CHUNK_HEADER = 2 * WORD };

struct search {
    struct candidates candidates;
    struct memory_reader reader;
    uint64_t enough;       /* stop once fewer bytes than this are unreached */
    uintptr_t stack_start; /* of the live part of this thread's stack */
    uintptr_t heap_start;  /* of glibc's main one */
    struct span unread_heap;
    bool in_libc;
    bool seen_sparse, in_sparse_pass;
};

static bool is_settled(const struct search *search)
{
    return search->candidates.unreached_bytes < search->enough;
}

static bool goes_on(const struct search *search)
{
    return !is_settled(search) && deadline_allows_more();
}

static void scan(struct search *search, uintptr_t start, uintptr_t end)
{
    start = (start + WORD - 1) & -(uintptr_t)WORD;
    while (start + WORD <= end && goes_on(search)) {
        size_t count;
        const uintptr_t *words = reader_next_words(&search->reader, &start, end, &count);
        candidates_reach(&search->candidates, words, count, search->in_libc);
    }
}

static void scan_around_candidates(struct search *search, uintptr_t start, uintptr_t end)
{
    const struct candidates *candidates = &search->candidates;
    for (size_t i = candidates_first_ending_after(candidates, start); i < candidates->count; i++) {
        struct span block = candidate_span(candidates, i);
        if (block.start >= end)
            break;
        scan(search, start, block.start);
        start = block.end;
    }
    scan(search, start, end);
}

/* Freed memory keeps its old pointers, which would hide the commonest leak of all: a structure freed without
 * its members. So glibc's main heap is read chunk by chunk. Returns the first chunk from `limit` on, or where
 * the chunks stopped making sense. */
static uintptr_t scan_chunks_in_use(struct search *search, uintptr_t chunk, uintptr_t limit, uintptr_t end)
{
    enum { HEADER = CHUNK_HEADER, FLAGS = 7, PREVIOUS_IN_USE = 1, LARGEST_CACHED = 1040 };
    uintptr_t mark = allocator_cache_mark();
    while (goes_on(search)) {
        uintptr_t size = reader_word(&search->reader, chunk + WORD) & ~(uintptr_t)FLAGS;
        if (chunk >= limit || size < 2ul * HEADER || size % HEADER || size > end - chunk)
            return chunk;
        if (chunk + size == end) /* the unused top of the heap, unless that goes on in another mapping */
            return end == (uintptr_t)sbrk(0) ? end : chunk;
        bool cached =
            mark && size <= LARGEST_CACHED && reader_peek(&search->reader, chunk + HEADER + WORD) == mark;
        uintptr_t next_size = cached ? 0 : reader_peek(&search->reader, chunk + size + WORD);
        if (!cached && (!next_size || next_size & PREVIOUS_IN_USE))
            scan_around_candidates(search, chunk + HEADER, chunk + size + WORD);
        chunk += size;
    }
    return end;
}

/* A forked process does not read what it inherited, so it loses track of the chunks there. It takes them up
 * again at the next block of its own. */
static void scan_heap(struct search *search, uintptr_t start, uintptr_t end)
{
    while (start < end && (start = scan_chunks_in_use(search, start, end, end)) < end) {
        uintptr_t block = search->reader.pages.skips_inherited
                              ? candidates_next_malloc_block(&search->candidates, start + CHUNK_HEADER)
                              : UINTPTR_MAX;
        /* A chunk's first word is the last of the block before it. */
        scan_around_candidates(search, start, MIN(block - WORD, end));
        if (block >= end)
            return;
        start = block - CHUNK_HEADER;
    }
}

/* Such as a sanitizer's shadow. An old kernel is slow to say where its few pages are. */
static bool is_sparse(const struct mapping *mapping)
{
    enum { LEAST_SIZE_KIB = 1 << 20, SIZE_PER_PRESENT = 64 };
    return (mapping->end - mapping->start) / 1024 >
           MAX(LEAST_SIZE_KIB, SIZE_PER_PRESENT * mapping->present_kib);
}

/* They cost a walk over all that a fork inherited, and its page map says as much. */
static bool has_details(const struct search *search)
{
    return !search->reader.pages.skips_inherited;
}

/* Memory that is read-only now may have been written before. */
static bool may_hold_pointers(const struct mapping *mapping)
{
    return !mapping->device && mapping->present_kib && (mapping->writable || mapping->anonymous_kib);
}

/* The heap often settles the search early, but it may also be gigabytes of numbers. So it gets a first turn
 * as long as all the other memory would take, which at worst doubles that, and the rest of it waits. */
static void begin_heap(struct search *search, const struct mapping *mapping)
{
    uint64_t all = (uint64_t)capture->now.memory.anonymous, own = 1024 * mapping->anonymous_kib;
    uint64_t turn = has_details(search) ? all - MIN(own, all) : 0;
    search->heap_start = mapping->start;
    if (mapping->readable)
        search->unread_heap = (struct span){
            scan_chunks_in_use(search, mapping->start, mapping->start + turn, mapping->end), mapping->end};
}

static bool scan_mapping(const struct mapping *mapping, void *context)
{
    struct search *search = context;
    bool is_libc = strstr(mapping->path, "/libc.so") || strstr(mapping->path, "/libc-");
    search->in_libc = is_libc && allocator_kind() == MLEAK_GLIBC;
    if (!search->heap_start && strcmp(mapping->path, "[heap]") == 0 && allocator_kind() == MLEAK_GLIBC)
        begin_heap(search, mapping);
    if (!mapping->readable || mapping->start == (uintptr_t)capture || mapping->start == search->heap_start ||
        (has_details(search) && !may_hold_pointers(mapping)))
        return true;
    search->seen_sparse |= is_sparse(mapping);
    if (is_sparse(mapping) != search->in_sparse_pass)
        return true;
    uintptr_t start = mapping->start;
    if (strcmp(mapping->path, "[stack]") == 0 && search->stack_start >= start &&
        search->stack_start < mapping->end)
        start = search->stack_start;
    /* The side stack follows its guard, so it starts a mapping, and it holds every pointer being looked for.
     */
    if (side_stack_contains(start))
        start = side_stack_end();
    scan_around_candidates(search, start, mapping->end);
    return goes_on(search);
}

static bool other_threads_run(void)
{
    char text[8192];
    return read_small_file("/proc/self/status", text, sizeof text) < 0 || field_after(text, "Threads:") != 1;
}

/* A large block is mostly numbers, unless it begins with an address as a list's items do. */
static void follow(struct search *search, bool into_numbers)
{
    struct candidates *candidates = &search->candidates;
    search->in_libc = false;
    for (struct span block; goes_on(search) && candidates_next_to_scan(candidates, into_numbers, &block);) {
        if (into_numbers || block.end - block.start < LARGE_BLOCK ||
            candidates_surround(candidates, reader_word(&search->reader, block.start)))
            scan(search, block.start, block.end);
        else
            candidates_postpone(candidates, block);
    }
}

/* What is dearest to read comes last, as the search is usually over before its turn. */
static bool find_unreached(struct search *search)
{
    if (!reader_open(&search->reader))
        return false;
    bool listed = maps_visit(has_details(search), scan_mapping, search);
    follow(search, false);
    scan_heap(search, search->unread_heap.start, search->unread_heap.end);
    follow(search, true);
    search->in_sparse_pass = true;
    if (listed && search->seen_sparse && goes_on(search))
        listed = maps_visit(has_details(search), scan_mapping, search);
    follow(search, true);
    reader_close(&search->reader);
    return listed;
}

/* Reading takes a few seconds a gigabyte, and running out of time spoils the verdict. */
static uint64_t time_allowed(void)
{
    enum { LEAST_SECONDS = 10, SECONDS_PER_GIB = 5, MOST_SECONDS = 60 };
    uint64_t gibibytes = (uint64_t)capture->now.memory.anonymous >> 30;
    return options.search_seconds ? options.search_seconds
                                  : MIN(LEAST_SECONDS + SECONDS_PER_GIB * gibibytes, MOST_SECONDS);
}

struct request {
    const struct live_table *live;
    const void *stack_start;
};

static void run_search(void *argument)
{
    const struct request *request = argument;
    bool every_block_counts = capture->flags & MLEAK_IMAGE_ROOT && !python.version;
    struct search search = {.enough = every_block_counts ? 1 : options.floor_bytes,
                            .stack_start = (uintptr_t)request->stack_start};
    deadline_start(time_allowed());
    if (!candidates_gather(&search.candidates, request->live, every_block_counts, search.enough) ||
        (goes_on(&search) && !find_unreached(&search))) {
        capture_note_loss(MLEAK_LOSS_SEARCH);
    } else if (deadline_state() == DEADLINE_PASSED) {
        capture_note_loss(MLEAK_LOSS_SEARCH_TIME);
    } else if (deadline_state() == DEADLINE_AHEAD && !is_settled(&search)) {
        capture->flags |= other_threads_run() ? MLEAK_IMAGE_THREADS_RAN : 0;
        candidates_charge_unreached(&search.candidates);
    }
    capture->flags |= deadline_state() == DEADLINE_INTERRUPTED ? 0 : MLEAK_IMAGE_SEARCHED;
    candidates_free(&search.candidates);
}

extern void *libc_stack_end __asm__("__libc_stack_end");

void search_for_lost_blocks(const struct live_table *live)
{
    if (capture->flags & MLEAK_IMAGE_SEARCH_BEGUN)
        return;
    capture->flags |= MLEAK_IMAGE_SEARCH_BEGUN;
    python_frames_drop_addresses();
    /* Once main has returned, the stack holds only what earlier calls left there. */
    __builtin_unwind_init(); /* puts the callers' registers on the stack */
    struct registers here;
    read_registers(&here);
    run_on_side_stack(run_search,
                      &(struct request){live, stack_is_past_main() ? libc_stack_end : (void *)here.sp});
    __asm__ volatile("" ::: "memory"); /* no tail call, which would take the registers off again */
}
