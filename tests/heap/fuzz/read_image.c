/* Runs the whole reader on a saved image, and prints each answer on a line. The first is for the image as it
 * is. Time is counted in reads of memory, so that a run can be repeated.
 *
 * Usage: read_image FOLDER damaged FIRST_SEED ROUNDS
 *        read_image FOLDER hurried    (with more and more time, up to what the first answer took)
 */
#include "heap/keepers/search.h"
#include "reports/load/snapshot_request.h"
#include "tests/heap/fuzz/damage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    WORD = sizeof(uintptr_t),
    SMALLEST_STEP = 10000,
    MOST_OVERTIME = 200000,
    MOST_NOTED_BYTES = 512,
    DAMAGED_PER_WHOLE = 4
};

static uint64_t now_ns;
static GArray *noted; /* or NULL */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
uint64_t __wrap_time_ns(clockid_t clock);
bool __real_memory_read(struct memory *memory, uintptr_t address, void *into, size_t size);
bool __wrap_memory_read(struct memory *memory, uintptr_t address, void *into, size_t size);
uintptr_t __real_memory_word(struct memory *memory, uintptr_t address);
uintptr_t __wrap_memory_word(struct memory *memory, uintptr_t address);

uint64_t __wrap_time_ns(G_GNUC_UNUSED clockid_t clock)
{
    return now_ns;
}

bool __wrap_memory_read(struct memory *memory, uintptr_t address, void *into, size_t size)
{
    now_ns++;
    bool is_read = __real_memory_read(memory, address, into, size);
    size_t length = MIN(size, MOST_NOTED_BYTES);
    for (uintptr_t at = address / WORD * WORD; noted && is_read && at < address + length; at += WORD)
        g_array_append_val(noted, at);
    return is_read;
}

uintptr_t __wrap_memory_word(struct memory *memory, uintptr_t address)
{
    now_ns++;
    uintptr_t word = __real_memory_word(memory, address);
    if (noted && word)
        g_array_append_val(noted, address);
    return word;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void print_answer(struct snapshot_request *request, const struct heap_answer *answer)
{
    g_autofree char *text = NULL;
    /* A damaged path could lead anywhere. */
    g_strlcpy(request->raw.capture_path, "answer.mleak", sizeof request->raw.capture_path);
    if (!snapshot_answer_save(request, answer) || !g_file_get_contents("answer.keepers", &text, NULL, NULL))
        g_error("the answer was not saved");
    remove("answer.keepers");
    puts(text);
}

/* Returns the time that it took. `reads` may hold NULLs. */
static uint64_t run(const struct image *image, const char *maps, uint64_t most_ns, GArray *const *reads)
{
    uint64_t started_ns = now_ns;
    struct memory *memory = memory_open(image->fd, maps);
    struct snapshot_request request;
    noted = reads[PHASE_REQUEST];
    if (snapshot_request_read(memory, image->request, &request)) {
        request.facts.most_ns = most_ns;
        request.facts.most_bytes = (uint64_t)8 << 30; /* most of what is resident is the sanitizer's */
        noted = reads[PHASE_BLOCKS];
        struct job *job = job_open(&request.facts);
        noted = reads[PHASE_SEARCH];
        struct heap_answer answer = search_for_keepers(job);
        print_answer(&request, &answer);
        heap_answer_free(&answer);
        job_close(job);
    } else {
        puts("null");
    }
    snapshot_request_clear(&request);
    memory_close(memory);
    fflush(stdout);
    if (now_ns - started_ns > most_ns + MOST_OVERTIME)
        g_error("the reader did not keep to its time");
    return now_ns - started_ns;
}

int main(int count, char **arguments)
{
    bool is_damaged = count == 5 && strcmp(arguments[2], "damaged") == 0;
    if (!is_damaged && count != 3)
        return 2;
    struct image image = image_load(arguments[1]);
    guint32 first = is_damaged ? (guint32)strtoul(arguments[3], NULL, 10) : 0,
            rounds = is_damaged ? (guint32)strtoul(arguments[4], NULL, 10) : 0;
    GArray *reads[PHASE_COUNT], *none[PHASE_COUNT] = {NULL};
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        reads[phase] = g_array_new(FALSE, FALSE, WORD);
    uint64_t whole_ns = run(&image, image.maps, UINT64_MAX / 2, is_damaged ? reads : none);
    for (guint32 seed = first; seed < first + rounds; seed++) {
        struct damage damage = damage_do(&image, reads, seed);
        fprintf(stderr, "seed %u\n", seed);
        run(&image, damage.maps, DAMAGED_PER_WHOLE * whole_ns, none);
        damage_undo(&image, &damage);
    }
    for (uint64_t ns = 0; !is_damaged && ns <= whole_ns; ns += MAX(ns / 8, SMALLEST_STEP))
        run(&image, image.maps, ns, none);
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        g_array_unref(reads[phase]);
    g_free(image.maps);
    return 0;
}
