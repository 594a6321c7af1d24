#include "reports/symbols/sources.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE = 16 << 20, LONGEST_LINE = 240 };

static void add_lines(struct names *names, struct source_file *source, const char *text, unsigned number)
{
    for (const char *line = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text; *line; number++) {
        size_t length = strcspn(line, "\r\n"), kept = MIN(length, LONGEST_LINE);
        while (kept && kept < length && (line[kept] & 0xc0) == 0x80) /* not within a letter */
            kept--;
        g_hash_table_insert(source->lines, GUINT_TO_POINTER(number),
                            g_strchomp(g_string_chunk_insert_len(names->strings, line, (gssize)kept)));
        line += length;
        line += line[0] == '\r' && line[1] == '\n' ? 2 : *line != '\0';
    }
}

const struct source_file *read_source(struct names *names, const char *path)
{
    struct source_file *source = g_hash_table_lookup(names->sources, path);
    if (source)
        return source;
    source = names_add_source(names, path, 0);
    struct stat file;
    g_autofree char *text = NULL;
    /* The files of /proc have no size, and some have no end. */
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size && file.st_size <= LARGEST_SOURCE &&
        g_file_get_contents(path, &text, NULL, NULL)) {
        source->modified_ns = (uint64_t)file.st_mtim.tv_sec * 1000000000 + (uint64_t)file.st_mtim.tv_nsec;
        add_lines(names, source, text, 1);
    }
    return source;
}

void add_cell_sources(struct names *names, const struct run *run)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, run->frames);
    for (const struct frame *frame; g_hash_table_iter_next(&each, (void **)&frame, NULL);) {
        if (!frame->source)
            continue;
        struct source_file *source = g_hash_table_lookup(names->sources, frame->path);
        add_lines(names, source ? source : names_add_source(names, frame->path, 0), frame->source,
                  frame->line);
    }
}
