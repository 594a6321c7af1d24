#include "reports/load/capture.h"

#include "reports/load/processes.h"
#include "reports/load/records.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_SHIFT = 56, READ_ATTEMPTS = 5 };
#define LARGEST_CAPTURE ((uint64_t)2 << 30)

/* Reads up to `wanted` bytes. The size may change meanwhile, if the process is running. */
static char *read_start(const char *path, void *buffer, size_t wanted, size_t *length)
{
    struct stat file;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return g_strdup(g_strerror(errno));
    char *problem = fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) ? g_strdup("not a regular file") : NULL;
    ssize_t got = 0;
    for (*length = 0;
         !problem && *length < wanted && (got = read(fd, (char *)buffer + *length, wanted - *length)) > 0;)
        *length += (size_t)got;
    if (got < 0)
        problem = g_strdup(g_strerror(errno));
    close(fd);
    return problem;
}

static bool sample_is_sound(const struct mleak_sample *sample)
{
#define X(field) isfinite(sample->memory.field) &&
    return MLEAK_MEMORY_FIELDS(X) true;
#undef X
}

static bool header_is_sound(const struct mleak_header *header)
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
        if (!sample_is_sound(&header->samples[i]))
            return false;
    return sample_is_sound(&header->now);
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
    return header->version && header_is_sound(header) ? NULL : g_strdup("corrupt: its header makes no sense");
}

char *read_capture_header(const char *path, struct mleak_header *header)
{
    size_t length = 0;
    char *problem = read_start(path, header, sizeof *header, &length);
    return problem ? problem : check_header(header, length);
}

/* The header is read before the records, so a running process may have added more by the time they are. */
static char *read_whole(struct image *image)
{
    enum { ROOM_TO_GROW = 4 << 20 };
    struct mleak_header first = {0};
    struct stat file;
    char *problem = read_capture_header(image->path, &first);
    if (problem)
        return problem;
    size_t room = (stat(image->path, &file) == 0 ? MIN((uint64_t)file.st_size, first.length) : 0) +
                  (first.checksum ? 0 : ROOM_TO_GROW);
    image->header = g_malloc(MAX(room, sizeof first));
    if ((problem = read_start(image->path, image->header, room, &image->length)))
        return problem;
    image->header = g_realloc(image->header, MAX(image->length, sizeof first));
    return NULL;
}

static char *check_whole(const struct image *image)
{
    char *problem = check_header(image->header, image->length);
    if (problem)
        return problem;
    if (image->length < image->header->length)
        return g_strdup_printf("truncated: %zu of %" G_GUINT64_FORMAT " bytes", image->length,
                               image->header->length);
    if (image->header->checksum && image->header->checksum != mleak_checksum(image->header))
        return g_strdup("corrupt: its checksum does not match");
    return NULL;
}

/* Takes the image, and `problem` if reading it has failed already. */
static char *add_image(struct run *run, struct image *image, char *problem)
{
    if (problem || (problem = check_whole(image)) || (problem = read_records(run, image, image->length))) {
        image_free(image);
        return problem;
    }
    if (!image->packed)
        image->running = is_running(image->header);
    g_ptr_array_add(run->images, image);
    return NULL;
}

static char *try_loading(struct run *run, const char *path)
{
    struct image *image = image_new(path);
    return add_image(run, image, read_whole(image));
}

char *load_packed_capture(struct run *run, const char *name, const void *bytes, size_t length, bool running)
{
    struct image *image = image_new(name);
    image->header = g_malloc0(MAX(length, sizeof *image->header));
    if (length)
        memcpy(image->header, bytes, length);
    image->length = length;
    image->running = running;
    image->packed = true;
    return add_image(run, image, NULL);
}

char *load_capture(struct run *run, const char *path)
{
    char *problem = try_loading(run, path);
    /* A copy taken while the process was writing may be torn. */
    for (int attempt = 1; problem && attempt < READ_ATTEMPTS; attempt++) {
        g_free(problem);
        problem = try_loading(run, path);
    }
    return problem;
}
