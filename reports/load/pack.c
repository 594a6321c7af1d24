/* Reads a pack, trusting nothing in it. g_variant_iter_loop frees a "^&ay" that it only lent, so it is
 * not used with those. */
#include "reports/load/pack.h"

#include "common/system.h"
#include "reports/load/capture.h"
#include "reports/load/modules.h"
#include "reports/load/notes.h"
#include "reports/load/pack_layout.h"
#include "reports/model/names.h"
#include "reports/model/remark.h"
#include "reports/support/files.h"
#include "reports/support/progress.h"

#include <zstd.h>

enum { MOST_INLINED = 256 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

bool is_pack(const char *path)
{
    char start[sizeof(uint32_t) + 1];
    uint32_t magic = ZSTD_MAGICNUMBER;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           read_small_file(path, start, sizeof start) == sizeof magic &&
           memcmp(start, &magic, sizeof magic) == 0;
}

/* Fills `out`, and for the last part reads to the end of the frame, where the checksum is. */
static char *decompress(ZSTD_DCtx *context, ZSTD_inBuffer *in, ZSTD_outBuffer out, bool is_last)
{
    for (size_t awaited = 1; out.pos < out.size || (is_last && awaited);) {
        size_t before = in->pos + out.pos;
        awaited = ZSTD_decompressStream(context, &out, in);
        if (ZSTD_isError(awaited))
            return g_strdup_printf("corrupt: %s", ZSTD_getErrorName(awaited));
        if (in->pos + out.pos == before)
            return g_strdup("truncated: the pack ends too soon");
    }
    return NULL;
}

static char *read_contents(const GString *packed, GVariant **contents)
{
    g_autoptr(ZSTD_DCtx) context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {packed->str, packed->len, 0};
    struct pack_prefix prefix = {0};
    unsigned long long size = ZSTD_getFrameContentSize(packed->str, packed->len);
    if (size == ZSTD_CONTENTSIZE_ERROR)
        return g_strdup("corrupt: its zstd header makes no sense");
    if (size == ZSTD_CONTENTSIZE_UNKNOWN || size <= sizeof prefix)
        return g_strdup("not an mleak pack");
    if (size > (size_t)LARGEST_PACK_MIB << 20)
        return g_strdup_printf("it would unpack to more than the limit of %d MiB", LARGEST_PACK_MIB);
    char *problem = decompress(context, &in, (ZSTD_outBuffer){&prefix, sizeof prefix, 0}, false);
    if (problem)
        return problem;
    if (memcmp(prefix.magic, PACK_MAGIC, sizeof prefix.magic) != 0 || !prefix.version)
        return g_strdup("not an mleak pack");
    if (prefix.version > PACK_VERSION)
        return g_strdup_printf("written by a newer mleak (pack version %u; this one reads up to %d)",
                               prefix.version, PACK_VERSION);
    size -= sizeof prefix;
    g_autofree void *plain = g_try_malloc(size);
    if (!plain)
        return g_strdup("there is not enough memory to unpack it");
    if ((problem = decompress(context, &in, (ZSTD_outBuffer){plain, size, 0}, true)))
        return problem;
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&plain), size);
    *contents =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(PACK_TYPE(prefix.version)), bytes, false));
    return g_variant_is_normal_form(*contents) ? NULL : g_strdup("corrupt: its contents make no sense");
}

/* `files` is NULL in a pack that is older than they are. */
static GBytes *keepers_at(GVariant *files, size_t index)
{
    g_autoptr(GVariant) file = NULL;
    if (files && index < g_variant_n_children(files))
        g_variant_get_child(files, index, "m@ay", &file);
    return file ? g_variant_get_data_as_bytes(file) : NULL;
}

static void read_captures(struct run *run, const char *path, GVariant *captures, GVariant *keepers_files)
{
    GVariantIter each;
    const char *name;
    gboolean running;
    GVariant *contents;
    progress_stage("reading capture", (unsigned)g_variant_iter_init(&each, captures));
    for (size_t i = 0; g_variant_iter_next(&each, "(^&ayb@ay)", &name, &running, &contents); i++) {
        g_autoptr(GBytes) keepers = keepers_at(keepers_files, i);
        g_autofree char *problem = load_packed_capture(run, name, g_variant_get_data(contents),
                                                       g_variant_get_size(contents), running, keepers);
        if (problem)
            g_ptr_array_add(run->unreadable, g_strdup_printf("%s in %s: %s", name, path, problem));
        g_variant_unref(contents);
        progress_advance();
    }
}

static void read_messages(GVariant *list, GPtrArray *messages)
{
    GVariantIter each;
    g_variant_iter_init(&each, list);
    for (const char *message; g_variant_iter_next(&each, "^&ay", &message);)
        g_ptr_array_add(messages, g_strdup(message));
}

static void read_remarks(struct run *run, GVariant *list)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    read_messages(list, texts);
    FOR_EACH (const char, text, texts)
        add_remark(run->names->notes, (struct remark){REMARK_VERBATIM, .text = run_string(run, text)});
}

static const char *known_name(struct names *names, const char *name)
{
    return *name ? g_string_chunk_insert_const(names->strings, name) : NULL;
}

static bool read_frame(struct names *names, const struct frame *frame, GVariantIter *each)
{
    size_t count = g_variant_iter_n_children(each);
    if (!count || count > MOST_INLINED)
        return false;
    GArray *locations = g_array_new(false, false, sizeof(struct location));
    g_hash_table_insert(names->locations, (void *)frame, locations);
    const char *function, *path;
    guint32 line;
    guchar kind;
    bool valid = true;
    while (g_variant_iter_next(each, "(^&ay^&ayuy)", &function, &path, &line, &kind)) {
        const char *file = known_name(names, path);
        struct location location = {frame, known_name(names, function), file, file,
                                    line,  locations->len + 1 < count,  kind};
        g_array_append_val(locations, location);
        valid &= kind <= CODE_PLUMBING;
    }
    return valid;
}

static bool read_module(struct run *run, GVariant *module)
{
    const char *path;
    g_autoptr(GVariant) bytes = NULL;
    g_autoptr(GVariantIter) frames = NULL;
    g_variant_get(module, "(^&ay@ay" PACK_FRAMES ")", &path, &bytes, &frames);
    struct frame frame = {.module =
                              decode_module(run, path, g_variant_get_data(bytes), g_variant_get_size(bytes))};
    if (!frame.module)
        return false;
    bool valid = true;
    for (GVariantIter *locations;
         g_variant_iter_loop(frames, "(t" PACK_LOCATIONS ")", &frame.address, &locations);)
        valid &= read_frame(run->names, run_frame(run, frame), locations);
    return valid;
}

static bool read_modules(struct run *run, GVariant *modules)
{
    for (size_t i = 0; i < g_variant_n_children(modules); i++) {
        g_autoptr(GVariant) module = g_variant_get_child_value(modules, i);
        if (!read_module(run, module))
            return false;
    }
    return true;
}

static void read_sources(struct names *names, GVariant *sources)
{
    GVariantIter each, *lines;
    const char *path, *text;
    guint64 modified_ns;
    g_variant_iter_init(&each, sources);
    while (g_variant_iter_next(&each, "(^&ayt" PACK_LINES ")", &path, &modified_ns, &lines)) {
        struct source_file *source = names_add_source(names, path, modified_ns);
        for (guint32 number; g_variant_iter_next(lines, "(u^&ay)", &number, &text);)
            g_hash_table_insert(source->lines, GUINT_TO_POINTER(number),
                                g_string_chunk_insert(names->strings, text));
        g_variant_iter_free(lines);
    }
}

/* `notes` is NULL in a pack that is older than their kind. */
static bool read_notes(struct run *run, GVariant *notes, bool (*add)(struct run *, const void *, size_t))
{
    return !notes || add(run, g_variant_get_data(notes), g_variant_get_size(notes));
}

char *unpack_run(struct run *run, const char *path)
{
    char *problem = NULL;
    g_autoptr(GVariant) contents = NULL;
    progress_stage("unpacking", 0);
    g_autoptr(GString) packed = read_bytes(path, LARGEST_PACK_MIB, &problem);
    if (!packed || (problem = read_contents(packed, &contents)))
        return problem;
    GVariant *parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++)
        parts[i] = i < g_variant_n_children(contents) ? g_variant_get_child_value(contents, i) : NULL;
    run->names = names_new();
    read_messages(parts[PART_UNREADABLE], run->unreadable);
    read_messages(parts[PART_UNRECORDED], run->unrecorded);
    read_remarks(run, parts[PART_NOTES]);
    read_captures(run, path, parts[PART_CAPTURES], parts[PART_KEEPERS]);
    read_sources(run->names, parts[PART_SOURCES]);
    bool valid = read_modules(run, parts[PART_MODULES]) &&
                 read_notes(run, parts[PART_DEATHS], add_death_notes) &&
                 read_notes(run, parts[PART_CHILD_NOTES], add_child_notes);
    for (size_t i = 0; i < PART_COUNT; i++)
        g_clear_pointer(&parts[i], g_variant_unref);
    return valid ? NULL : g_strdup("corrupt: its contents make no sense");
}
