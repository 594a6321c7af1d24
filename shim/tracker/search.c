#include "shim/tracker/search.h"

#include "shim/base/arch.h"
#include "shim/base/aside.h"
#include "shim/base/maps.h"
#include "shim/base/options.h"
#include "shim/capture/writer.h"
#include "shim/stack/python.h"
#include "shim/stack/python_frames.h"
#include "shim/stack/stack.h"
#include "shim/tracker/allocator.h"
#include "shim/tracker/candidates.h"
#include "shim/tracker/memory_reader.h"
#include "shim/tracker/tracker.h"

#include "common/system.h"

#include <unistd.h>

enum { WORD = sizeof(uintptr_t) };

struct search {
    struct candidates candidates;
    struct memory_reader reader;
    uint64_t enough;       /* stop once fewer bytes than this are unreached */
    uintptr_t stack_start; /* of the live part of this thread's stack */
    bool in_libc, seen_heap;
};

static bool is_settled(const struct search *search)
{
    return search->candidates.unreached_bytes < search->enough;
}

static void scan(struct search *search, uintptr_t start, uintptr_t end)
{
    start = (start + WORD - 1) & -(uintptr_t)WORD;
    while (start + WORD <= end && !is_settled(search)) {
        size_t count;
        const uintptr_t *words = reader_next_words(&search->reader, &start, end, &count);
        candidates_reach(&search->candidates, words, count, search->in_libc);
        tracker_note_progress();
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
 * its members. So glibc's main heap is read chunk by chunk. Returns where that stopped making sense. */
static uintptr_t scan_chunks_in_use(struct search *search, uintptr_t chunk, uintptr_t end)
{
    enum { HEADER = 2 * WORD, FLAGS = 7, PREVIOUS_IN_USE = 1, LARGEST_CACHED = 1040 };
    uintptr_t mark = allocator_cache_mark();
    while (!is_settled(search)) {
        uintptr_t size = reader_word(&search->reader, chunk + WORD) & ~(uintptr_t)FLAGS;
        if (size < 2ul * HEADER || size % HEADER || size > end - chunk)
            return chunk;
        if (chunk + size == end) /* the unused top of the heap, unless that goes on in another mapping */
            return end == (uintptr_t)sbrk(0) ? end : chunk;
        bool cached =
            mark && size <= LARGEST_CACHED && reader_word(&search->reader, chunk + HEADER + WORD) == mark;
        if (!cached && reader_word(&search->reader, chunk + size + WORD) & PREVIOUS_IN_USE)
            scan_around_candidates(search, chunk + HEADER, chunk + size + WORD);
        chunk += size;
    }
    return end;
}

static bool scan_mapping(const struct mapping *mapping, void *context)
{
    struct search *search = context;
    bool is_libc = strstr(mapping->path, "/libc.so") || strstr(mapping->path, "/libc-");
    search->in_libc = is_libc && allocator_kind() == MLEAK_GLIBC;
    bool starts_heap = !search->seen_heap && strcmp(mapping->path, "[heap]") == 0;
    search->seen_heap |= starts_heap;
    /* Memory that is read-only now may have been written before. */
    if (!mapping->readable || mapping->device || !mapping->present_kib ||
        (!mapping->writable && !mapping->anonymous_kib) || mapping->start == (uintptr_t)capture)
        return true;
    uintptr_t start = mapping->start;
    if (strcmp(mapping->path, "[stack]") == 0 && search->stack_start >= start &&
        search->stack_start < mapping->end)
        start = search->stack_start;
    if (starts_heap && allocator_kind() == MLEAK_GLIBC)
        start = scan_chunks_in_use(search, start, mapping->end);
    /* The side stack follows its guard, so it starts a mapping, and it holds every pointer being looked for.
     */
    if (aside_contains(start))
        start = aside_end();
    scan_around_candidates(search, start, mapping->end);
    return !is_settled(search);
}

static bool other_threads_run(void)
{
    char text[8192];
    return read_small_file("/proc/self/status", text, sizeof text) < 0 || field_after(text, "Threads:") != 1;
}

static bool find_unreached(struct search *search)
{
    if (!reader_open(&search->reader))
        return false;
    bool listed = maps_visit(true, scan_mapping, search);
    search->in_libc = false;
    for (struct span block; !is_settled(search) && candidates_next_to_scan(&search->candidates, &block);)
        scan(search, block.start, block.end);
    reader_close(&search->reader);
    return listed;
}

static void run_search(void *stack_start)
{
    bool every_block_counts = capture->flags & MLEAK_IMAGE_ROOT && !python.version;
    struct search search = {.enough = every_block_counts ? 1 : options.floor_bytes,
                            .stack_start = (uintptr_t)stack_start};
    if (!candidates_gather(&search.candidates, every_block_counts, search.enough) ||
        (!is_settled(&search) && !find_unreached(&search))) {
        capture_note_loss(MLEAK_LOSS_SEARCH);
    } else if (!is_settled(&search)) {
        capture->flags |= other_threads_run() ? MLEAK_IMAGE_THREADS_RAN : 0;
        candidates_charge_unreached(&search.candidates);
    }
    candidates_free(&search.candidates);
}

extern void *libc_stack_end __asm__("__libc_stack_end");

void search_for_lost_blocks(void)
{
    if (capture->flags & MLEAK_IMAGE_SEARCHED)
        return;
    capture->flags |= MLEAK_IMAGE_SEARCHED;
    python_frames_drop_addresses();
    /* Once main has returned, the stack holds only what earlier calls left there. */
    __builtin_unwind_init(); /* puts the callers' registers on the stack */
    struct registers here;
    read_registers(&here);
    run_aside(run_search, stack_is_past_main() ? libc_stack_end : (void *)here.sp);
    __asm__ volatile("" ::: "memory"); /* no tail call, which would take the registers off again */
}
