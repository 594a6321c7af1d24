#include "reports/load/header.h"

#include <math.h>

enum { LARGEST_SHIFT = 56 };
#define LARGEST_CAPTURE ((uint64_t)2 << 30)

static bool sample_is_valid(const struct mleak_sample *sample)
{
#define X(field) isfinite(sample->memory.field) &&
    return MLEAK_MEMORY_FIELDS(X) true;
#undef X
}

static bool header_is_valid(const struct mleak_header *header)
{
    if (header->header_length != sizeof *header || header->length < sizeof *header ||
        header->length > LARGEST_CAPTURE || header->length % 8 || header->pid <= 0 || header->rank < -1 ||
        header->end > MLEAK_END_REPLACED || header->allocator > MLEAK_OTHER_ALLOCATOR ||
        header->losses >> MLEAK_LOSS_COUNT || header->epoch_shift > LARGEST_SHIFT ||
        header->now.tick >> header->epoch_shift >= MLEAK_EPOCHS || header->sample_count - 1 >= MLEAK_EPOCHS ||
        !header->floor_bytes || !header->floor_count || !isfinite(header->sampled_bytes) ||
        !isfinite(header->sampled_squares) || !memchr(header->host, 0, sizeof header->host) ||
        !memchr(header->run, 0, sizeof header->run))
        return false;
    for (uint32_t i = 0; i < header->sample_count; i++)
        if (!sample_is_valid(&header->samples[i]))
            return false;
    return sample_is_valid(&header->now);
}

static char *check_header(const struct mleak_header *header, size_t length)
{
    if (!length)
        return g_strdup("truncated: the file is empty");
    if (memcmp(header->magic, MLEAK_MAGIC, MIN(length, sizeof header->magic)) != 0)
        return g_strdup("not an mleak capture");
    if (length >= offsetof(struct mleak_header, header_length) && header->version > MLEAK_FORMAT_VERSION)
        return g_strdup_printf("written by a newer mleak (format version %u; this one reads up to %d)",
                               header->version, MLEAK_FORMAT_VERSION);
    if (length < sizeof *header)
        return g_strdup_printf("truncated: %zu bytes, which is less than a header", length);
    return header->version && header_is_valid(header) ? NULL : g_strdup("corrupt: its header makes no sense");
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
    image->allocator = header->allocator;
}

static void decode_state(const struct mleak_header *header, struct image *image)
{
    image->python_unreadable = header->flags & MLEAK_IMAGE_PYTHON_UNKNOWN;
    image->has_heap_statistics = header->flags & MLEAK_IMAGE_HEAP_STATISTICS;
    image->search_begun = header->flags & MLEAK_IMAGE_SEARCH_BEGUN;
    image->search_finished = header->flags & MLEAK_IMAGE_SEARCHED;
    image->threads_ran_in_search = header->flags & MLEAK_IMAGE_THREADS_RAN;
    image->can_exit_unseen = header->flags & MLEAK_IMAGE_EXITS_UNSEEN;
    image->losses = header->losses;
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

char *decode_header(const void *bytes, size_t length, struct image *image, struct contents *contents)
{
    struct mleak_header header = {0};
    if (length)
        memcpy(&header, bytes, MIN(length, sizeof header));
    char *problem = check_header(&header, length);
    if (problem)
        return problem;
    decode_identity(&header, image);
    decode_state(&header, image);
    decode_figures(&header, image);
    decode_samples(&header, image);
    *contents = (struct contents){.first_record = header.header_length,
                                  .end = header.length,
                                  .is_final = header.checksum != 0,
                                  .command = header.command,
                                  .executable = header.executable,
                                  .directory = header.directory};
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++)
        contents->peak_serials[resource] = header.totals[resource].peak_serial;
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
