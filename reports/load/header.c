#include "reports/load/header.h"

#include <math.h>

enum { LARGEST_SHIFT = 56, LONGEST_HEADER = 16 << 20 };
#define LARGEST_CAPTURE ((uint64_t)2 << 30)

enum { FIRST_WITH_SKIPPABLE_RECORDS = 2, FIRST_WITH_SIZES = 3 };

/* Version 1's. A later version's fields and samples begin with these. */
enum {
    FIRST_FIELDS_SIZE = offsetof(struct mleak_header, samples_offset),
    FIRST_SAMPLE_SIZE = offsetof(struct mleak_sample, cpu_ns),
    FIRST_HEADER_LENGTH = FIRST_FIELDS_SIZE + (1 + MLEAK_EPOCHS) * FIRST_SAMPLE_SIZE
};

size_t header_length_of(const void *bytes, size_t length)
{
    uint32_t claimed = 0;
    if (length >= offsetof(struct mleak_header, length))
        memcpy(&claimed, (const char *)bytes + offsetof(struct mleak_header, header_length), sizeof claimed);
    return claimed <= LONGEST_HEADER ? claimed : 0;
}

static bool sizes_are_valid(const struct mleak_header *header)
{
    if (header->version < FIRST_WITH_SIZES)
        return header->version && header->header_length == FIRST_HEADER_LENGTH;
    return header->samples_offset >= FIRST_FIELDS_SIZE + 2 * sizeof(uint32_t) &&
           header->sample_size >= FIRST_SAMPLE_SIZE && header->header_length <= LONGEST_HEADER &&
           header->samples_offset + (1 + MLEAK_EPOCHS) * (uint64_t)header->sample_size <=
               header->header_length;
}

/* Brings any version's header into this version's layout. What it lacks stays zero, and what it has more is
 * left out. */
static void unpack(const char *bytes, struct mleak_header *header)
{
    bool has_sizes = header->version >= FIRST_WITH_SIZES;
    size_t offset = has_sizes ? header->samples_offset : FIRST_FIELDS_SIZE;
    size_t size = has_sizes ? header->sample_size : FIRST_SAMPLE_SIZE;
    *header = (struct mleak_header){0};
    memcpy(header, bytes, MIN(offset, offsetof(struct mleak_header, now)));
    memcpy(&header->now, bytes + offset, MIN(size, sizeof header->now));
    for (size_t i = 0; i < MLEAK_EPOCHS; i++)
        memcpy(&header->samples[i], bytes + offset + (1 + i) * size, MIN(size, sizeof header->now));
}

static bool sample_is_valid(const struct mleak_sample *sample)
{
#define X(field) isfinite(sample->memory.field) &&
    return MLEAK_MEMORY_FIELDS(X) true;
#undef X
}

static bool fields_are_valid(const struct mleak_header *header)
{
    if (header->length < header->header_length || header->length > LARGEST_CAPTURE || header->length % 8 ||
        header->pid <= 0 || header->rank < -1 || header->end > MLEAK_END_REPLACED ||
        header->epoch_shift > LARGEST_SHIFT || header->now.tick >> header->epoch_shift >= MLEAK_EPOCHS ||
        header->sample_count - 1 >= MLEAK_EPOCHS || !header->floor_bytes || !header->floor_count ||
        !isfinite(header->sampled_bytes) || !isfinite(header->sampled_squares) ||
        !isfinite(header->resting_margin) || !memchr(header->host, 0, sizeof header->host) ||
        !memchr(header->run, 0, sizeof header->run))
        return false;
    for (uint32_t i = 0; i < header->sample_count; i++)
        if (!sample_is_valid(&header->samples[i]))
            return false;
    return sample_is_valid(&header->now);
}

static char *read_header(const void *bytes, size_t length, struct mleak_header *header)
{
    if (!length)
        return g_strdup("truncated: the file is empty");
    memcpy(header, bytes, MIN(length, offsetof(struct mleak_header, now)));
    if (memcmp(header->magic, MLEAK_MAGIC, MIN(length, sizeof header->magic)) != 0)
        return g_strdup("not an mleak capture");
    if (length >= offsetof(struct mleak_header, header_length) && header->version > MLEAK_FORMAT_VERSION)
        return g_strdup_printf("written by a newer mleak (format version %u; this one reads up to %d)",
                               header->version, MLEAK_FORMAT_VERSION);
    if (length < MAX(header_length_of(bytes, length), FIRST_HEADER_LENGTH))
        return g_strdup_printf("truncated: %zu bytes, which is less than a header", length);
    if (sizes_are_valid(header)) {
        unpack(bytes, header);
        if (fields_are_valid(header))
            return NULL;
    }
    return g_strdup("corrupt: its header makes no sense");
}

static struct sample decode_sample(const struct mleak_sample *stored)
{
    struct sample sample = {.tick = stored->tick,
                            .wall_ns = stored->wall_ns,
                            .work_ns = stored->work_ns,
                            .paging_ns = stored->paging_ns,
                            .steps = stored->steps};
#define X(field) sample.memory.field = stored->memory.field;
    MLEAK_MEMORY_FIELDS(X)
#undef X
#define X(field) sample.field = stored->field;
    MLEAK_RAW_FIELDS(X)
#undef X
    return sample;
}

static void decode_identity(const struct mleak_header *header, struct image *image)
{
    image->machine = header->machine;
    image->process_start = header->process_start;
    image->started_ns = header->started_ns;
    image->pid = header->pid;
    image->parent_pid = header->parent_pid;
    image->rank = header->rank;
    image->host = g_strdup(header->host);
    image->run_name = g_strdup(header->run);
    image->is_root = header->flags & MLEAK_IMAGE_ROOT;
    image->is_forked = header->flags & MLEAK_IMAGE_FORKED;
    image->python_version = header->python_version;
    image->allocator = MIN(header->allocator, MLEAK_OTHER_ALLOCATOR);
}

static void decode_state(const struct mleak_header *header, struct image *image)
{
    image->has_phases = header->flags & MLEAK_IMAGE_PHASES;
    image->inherited_connection =
        header->flags & MLEAK_IMAGE_INHERITED && !(header->flags & MLEAK_IMAGE_ACCEPTED);
    image->python_unreadable = header->flags & MLEAK_IMAGE_PYTHON_UNKNOWN;
    image->has_heap_statistics = header->flags & MLEAK_IMAGE_HEAP_STATISTICS;
    image->search_begun = header->flags & MLEAK_IMAGE_SEARCH_BEGUN;
    image->search_finished = header->flags & MLEAK_IMAGE_SEARCHED;
    image->threads_ran_in_search = header->flags & MLEAK_IMAGE_THREADS_RAN;
    image->can_exit_unseen = header->flags & MLEAK_IMAGE_EXITS_UNSEEN;
    image->takes_snapshots = header->flags & MLEAK_IMAGE_SNAPSHOTS;
    image->snapshot_had_no_room = header->flags & MLEAK_IMAGE_SNAPSHOT_NO_ROOM;
    image->snapshot_failed = header->flags & MLEAK_IMAGE_SNAPSHOT_FAILED;
    image->losses = header->losses;
    image->has_unknown_facts = header->losses >> MLEAK_LOSS_COUNT;
    image->end = header->end;
    image->status = header->status;
}

static void decode_figures(const struct mleak_header *header, struct image *image)
{
    image->floor_bytes = header->floor_bytes;
    image->floor_count = header->floor_count;
    image->descriptor_limit = header->descriptor_limit;
    image->mapping_limit = header->mapping_limit;
    image->memory_limit = header->memory_limit;
    image->peak_resident = header->peak_resident;
    image->oom_kills = header->oom_kills;
    image->sampled_bytes = header->sampled_bytes;
    image->sampled_squares = header->sampled_squares;
    image->resting_margin = header->resting_margin;
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++)
        image->live_bytes[resource] = header->totals[resource].bytes;
}

static void decode_samples(const struct mleak_header *header, struct image *image)
{
    image->epoch_shift = header->epoch_shift;
    image->sample_count = header->sample_count;
    image->samples = g_new(struct sample, image->sample_count);
    for (unsigned i = 0; i < image->sample_count; i++)
        image->samples[i] = decode_sample(&header->samples[i]);
    image->now = decode_sample(&header->now);
}

static void decode_marks(const struct mleak_header *header, struct image *image, struct contents *contents)
{
    contents->latest_site = header->latest_site;
    for (int place = 0; place < MLEAK_PLACE_COUNT; place++) {
        const struct mleak_mark *mark = &header->marks[place];
        contents->mark_serials[place] = mark->serial;
        contents->latest_at_mark[place] = mark->latest_site;
        image->marks[place] = (struct mark){.is_set = mark->serial != 0,
                                            .tick = mark->tick,
                                            .wall_ns = mark->wall_ns,
                                            .steps = mark->steps,
                                            .backward_passes = mark->backward_passes,
                                            .requests = mark->requests,
                                            .bytes = MAX(mark->bytes, 0),
                                            .file = MAX(mark->file, 0)};
    }
}

char *decode_header(const void *bytes, size_t length, struct image *image, struct contents *contents)
{
    struct mleak_header header = {0};
    char *problem = read_header(bytes, length, &header);
    if (problem)
        return problem;
    decode_identity(&header, image);
    decode_state(&header, image);
    decode_figures(&header, image);
    decode_samples(&header, image);
    *contents = (struct contents){.first_record = header.header_length,
                                  .end = header.length,
                                  .is_final = header.checksum != 0,
                                  .may_be_extended = header.version >= FIRST_WITH_SKIPPABLE_RECORDS,
                                  .command = header.command,
                                  .executable = header.executable,
                                  .directory = header.directory};
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++)
        contents->peak_serials[resource] = header.totals[resource].peak_serial;
    decode_marks(&header, image, contents);
    return NULL;
}

char *check_against_header(const void *bytes, size_t length)
{
    const struct mleak_header *header = bytes;
    if (length < header->length)
        return g_strdup_printf("truncated: %zu of %" G_GUINT64_FORMAT " bytes", length, header->length);
    if (header->checksum && header->checksum != mleak_checksum(header))
        return g_strdup("corrupt: its checksum does not match");
    return NULL;
}
