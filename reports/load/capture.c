#include "reports/load/capture.h"

#include "reports/load/header.h"
#include "reports/load/keepers.h"
#include "reports/load/processes.h"
#include "reports/load/records.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_ATTEMPTS = 5 };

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

static char *read_header(struct image *image, struct contents *contents)
{
    size_t length = 0, usual = sizeof(struct mleak_header);
    g_autofree char *bytes = g_malloc(usual);
    char *problem = read_start(image->path, bytes, usual, &length);
    size_t needed = header_length_of(bytes, length);
    if (!problem && needed > usual)
        problem = read_start(image->path, bytes = g_realloc(bytes, needed), needed, &length);
    return problem ? problem : decode_header(bytes, length, image, contents);
}

struct image *peek_at_capture(const char *path)
{
    struct contents contents;
    struct image *image = image_new(path);
    g_autofree char *problem = read_header(image, &contents);
    if (problem)
        g_clear_pointer(&image, image_free);
    return image;
}

/* The header is read before the records, so a running process may have added more by the time they are. */
static char *read_whole(const char *path, GBytes **capture)
{
    enum { ROOM_TO_GROW = 4 << 20 };
    struct contents contents = {0};
    struct image *first = image_new(path);
    char *problem = read_header(first, &contents);
    image_free(first);
    if (problem)
        return problem;
    struct stat file;
    size_t length = 0, room = (stat(path, &file) == 0 ? MIN((size_t)file.st_size, contents.end) : 0) +
                              (contents.is_final ? 0 : ROOM_TO_GROW);
    void *bytes = g_malloc(room);
    problem = read_start(path, bytes, room, &length);
    *capture = g_bytes_new_take(g_realloc(bytes, length), length);
    return problem;
}

/* Takes the image. `capture` must be aligned as malloc's blocks are. */
static char *add_image(struct run *run, struct image *image, GBytes *capture, GBytes *keepers)
{
    struct contents contents;
    size_t length;
    const void *bytes = g_bytes_get_data(capture, &length);
    char *problem;
    if ((problem = decode_header(bytes, length, image, &contents)) ||
        (problem = check_against_header(bytes, length)) ||
        (problem = read_records(run, image, bytes, length, &contents, keepers))) {
        image_free(image);
        return problem;
    }
    if (run->keeps_captures) {
        image->capture = g_bytes_ref(capture);
        image->keepers_file = keepers ? g_bytes_ref(keepers) : NULL;
    }
    if (!image->packed)
        image->running = is_running(image);
    g_ptr_array_add(run->images, image);
    return NULL;
}

static char *try_loading(struct run *run, const char *path)
{
    /* The keepers come first, so that the capture of a running process has every site that they name. */
    g_autofree char *keepers_problem = NULL;
    g_autoptr(GBytes) keepers = read_keepers_file(path, &keepers_problem), capture = NULL;
    char *problem = read_whole(path, &capture);
    if (problem)
        return problem;
    struct image *image = image_new(path);
    image->keepers_problem = g_steal_pointer(&keepers_problem);
    return add_image(run, image, capture, keepers);
}

char *load_packed_capture(struct run *run, const char *name, const void *bytes, size_t length, bool running,
                          GBytes *keepers)
{
    g_autoptr(GBytes) aligned = g_bytes_new(bytes, length);
    struct image *image = image_new(name);
    image->running = running;
    image->packed = true;
    return add_image(run, image, aligned, keepers);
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
