#include "heap/live/runtime.h"

#include "cpython/roots.h"
#include "heap/process/exports.h"
#include "heap/process/maps.h"

#include <string.h>

enum { WORD = sizeof(uintptr_t), MOST_GUESSES = 1024, GUESSES_PER_IMAGE = 64 };

static bool read_for_python(void *memory, uintptr_t address, void *into, size_t size)
{
    return memory_read(memory, address, into, size);
}

/* The program comes first, as it does for the loader. */
static const struct image *exporter_of(struct memory *memory, GArray *images, const char *name)
{
    for (guint i = 0; i < images->len; i++)
        if (image_export(memory, &g_array_index(images, struct image, i), name))
            return &g_array_index(images, struct image, i);
    return NULL;
}

static unsigned version_of_python(struct memory *memory, const struct image *python)
{
    /* Before 3.11 no variable has it, so it is known by a function that came with it. */
    static const struct {
        const char *function;
        unsigned version;
    } additions[] = {{"PyAIter_Check", 310}, {"PyFrame_GetBack", 309}, {"PyCode_NewWithPosOnlyArgs", 308},
                     {"PyContext_New", 307}, {"PyOS_FSPath", 306},     {"PyUnicode_AsUTF8", 303}};
    uintptr_t hexversion = memory_word(memory, image_export(memory, python, "Py_Version"));
    if (hexversion)
        return (unsigned)((hexversion >> 24 & 0xff) * 100 + (hexversion >> 16 & 0xff));
    for (size_t i = 0; i < G_N_ELEMENTS(additions); i++)
        if (image_export(memory, python, additions[i].function))
            return additions[i].version;
    return 207;
}

static void identify_python(struct job_facts *facts, GArray *images, struct runtime *runtime)
{
    struct memory *memory = facts->memory;
    const struct image *image = exporter_of(memory, images, "Py_GetVersion"),
                       *types = exporter_of(memory, images, "PyCode_Type");
    if (!image || !types)
        return;
    struct cpython python = {{read_for_python, memory}, &facts->python};
    uintptr_t state = image_export(memory, image, "_PyRuntime");
    unsigned version = runtime->python_version = version_of_python(memory, image);
    facts->python_code = image_export(memory, image, "Py_GetVersion");
    facts->python.code_type = image_export(memory, types, "PyCode_Type");
    /* Before 3.13, Py_TRACE_REFS puts two more words at the front of every object. */
    bool is_shifted = version < 313 && image_export(memory, image, "_Py_ForgetReference");
    if (is_shifted || !cpython_layout_for(version, &python.memory, state, &facts->python.layout))
        return;
    facts->allocator.python_version = facts->python.layout.longer_head ? 0 : version;
    if (version >= CPYTHON_FIRST_WITH_KEEPERS)
        facts->interpreter = cpython_main_interpreter(&python, state);
    runtime->reads_python = facts->interpreter;
}

static bool differs(G_GNUC_UNUSED uintptr_t address, uintptr_t word, void *wanted)
{
    return word != (uintptr_t)wanted;
}

/* Any library may define a malloc. The one that counts is the one that the loader has given to libc. */
static bool is_called_by(struct memory *memory, const struct image *libc, uintptr_t function)
{
    for (uintptr_t at = align_up(libc->relro.start, WORD); at < MIN(libc->relro.end, libc->end); at += WORD)
        if (memory_word(memory, at) == function)
            return true;
    return !image_visit_words(memory, libc, differs, (void *)function);
}

static void identify_malloc(struct job_facts *facts, GArray *images, struct runtime *runtime)
{
    struct memory *memory = facts->memory;
    const struct image *libc = exporter_of(memory, images, "gnu_get_libc_version"),
                       *shim = exporter_of(memory, images, "mleak_mark_step");
    runtime->has_libc = libc;
    runtime->has_shim = shim;
    facts->own_code = shim ? shim->start : 0;
    /* A static program exports nothing. If its malloc is not glibc's, no heap of that will be found. */
    facts->allocator.kind = MALLOC_GLIBC;
    facts->allocator.code = libc ? image_export(memory, libc, "malloc") : 0;
    for (guint i = 0; i < images->len; i++) {
        const struct image *image = &g_array_index(images, struct image, i);
        uintptr_t code = image == libc || image == shim ? 0 : image_export(memory, image, "malloc");
        /* Before glibc 2.32, the loader exports a malloc for its own start. */
        if (!code || image_export(memory, image, "_rtld_global") ||
            (libc && !shim && !is_called_by(memory, libc, code)))
            continue;
        facts->allocator.code = code;
        facts->allocator.kind = image_export(memory, image, "mallctl") ? MALLOC_JEMALLOC
                                : image_export(memory, image, "MallocExtension_GetNumericProperty")
                                    ? MALLOC_TCMALLOC
                                    : MALLOC_UNKNOWN;
        break;
    }
    runtime->malloc = facts->allocator.kind;
}

struct guessing {
    struct memory *memory;
    GArray *images, *guesses;
    guint end;
};

static bool note_guess(G_GNUC_UNUSED uintptr_t address, uintptr_t word, void *context)
{
    struct guessing *guessing = context;
    const struct region *region = word % WORD ? NULL : memory_region_at(guessing->memory, word);
    if (!region || !region_is_anonymous(region) || ranges_at(guessing->images, word))
        return true;
    for (guint i = 0; i < guessing->guesses->len; i++)
        if (g_array_index(guessing->guesses, uintptr_t, i) == word)
            return true;
    g_array_append_val(guessing->guesses, word);
    return guessing->guesses->len < guessing->end;
}

/* The readers of jemalloc and tcmalloc start from some blocks. Many static variables point at one. */
static void guess_blocks(struct job_facts *facts, GArray *images, GArray *guesses)
{
    for (guint i = 0; i < images->len && guesses->len < MOST_GUESSES; i++) {
        const struct image *image = &g_array_index(images, struct image, i);
        if (image != ranges_at(images, facts->allocator.code))
            image_visit_words(
                facts->memory, image, note_guess,
                &(struct guessing){facts->memory, images, guesses, guesses->len + GUESSES_PER_IMAGE});
    }
    facts->allocator.examples = (const uintptr_t *)guesses->data;
    facts->allocator.example_count = guesses->len;
    facts->allocator.examples_are_guesses = true;
}

/* Importing a framework loads the driver's library, but only using a GPU maps its device. */
static bool maps_a_gpu(const struct memory *memory)
{
    return memory_maps_file(memory, "/dev/nvidia") || memory_maps_file(memory, "/dev/kfd") ||
           memory_maps_file(memory, "/dev/dxg");
}

struct runtime identify_runtime(struct job_facts *facts, GArray *examples)
{
    struct runtime runtime = {.uses_gpu = maps_a_gpu(facts->memory)};
    g_autoptr(GArray) images = images_find(facts->memory);
    identify_python(facts, images, &runtime);
    identify_malloc(facts, images, &runtime);
    if (runtime.malloc == MALLOC_JEMALLOC || runtime.malloc == MALLOC_TCMALLOC)
        guess_blocks(facts, images, examples);
    return runtime;
}
