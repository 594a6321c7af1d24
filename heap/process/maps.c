#include "heap/process/maps.h"

#include <string.h>

/* No machine gives a process more, and sums of such addresses cannot overflow. */
#define ADDRESS_LIMIT ((uintptr_t)1 << 56)

static bool parse_number(char **text, char separator, uint64_t *number)
{
    if (!g_ascii_isxdigit(**text))
        return false;
    *number = g_ascii_strtoull(*text, text, 16);
    return *(*text)++ == separator;
}

static char *skip_field(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

static bool parse_line(char *line, struct region *region)
{
    uint64_t start, end, offset;
    if (!parse_number(&line, '-', &start) || !parse_number(&line, ' ', &end) || strcspn(line, " ") != 4)
        return false;
    const char *access = line;
    line = skip_field(line);
    if (!parse_number(&line, ' ', &offset) || (start | end) % SMALLEST_PAGE || end > ADDRESS_LIMIT)
        return false;
    *region = (struct region){.start = start,
                              .end = end,
                              .offset = offset,
                              .readable = access[0] == 'r',
                              .writable = access[1] == 'w',
                              .executable = access[2] == 'x',
                              .shared = access[3] != 'p',
                              .path = skip_field(skip_field(line))};
    return true;
}

GArray *maps_parse(const char *text, GStringChunk *paths)
{
    GArray *regions = g_array_new(false, false, sizeof(struct region));
    while (*text) {
        size_t length = strcspn(text, "\n");
        g_autofree char *line = g_strndup(text, length);
        text += length + (text[length] == '\n');
        struct region region;
        if (parse_line(line, &region)) {
            region.path = g_string_chunk_insert_const(paths, region.path);
            ranges_add(regions, &region);
        }
    }
    return regions;
}

/* Reading a device's memory can change its state, or block. */
static bool is_device(const char *path)
{
    return (g_str_has_prefix(path, "/dev/") && !g_str_has_prefix(path, "/dev/shm/")) ||
           g_str_has_prefix(path, "/sys/") || g_str_has_prefix(path, "anon_inode:") ||
           g_str_has_prefix(path, "[vvar");
}

bool region_may_be_read(const struct region *region)
{
    return region->readable && !region->shared && !(*region->path && is_device(region->path));
}

bool region_is_anonymous(const struct region *region)
{
    return region->readable && region->writable && !region->shared &&
           (!*region->path || strcmp(region->path, "[heap]") == 0 ||
            g_str_has_prefix(region->path, "[anon:"));
}

GArray *maps_anonymous(const struct region *regions, size_t count)
{
    GArray *joined = g_array_new(false, false, sizeof(struct range));
    for (size_t i = 0; i < count; i++) {
        if (!region_is_anonymous(&regions[i]))
            continue;
        struct range *last = joined->len ? &g_array_index(joined, struct range, joined->len - 1) : NULL;
        if (last && last->end == regions[i].start)
            last->end = regions[i].end;
        else
            g_array_append_vals(joined, &(struct range){regions[i].start, regions[i].end}, 1);
    }
    return joined;
}
