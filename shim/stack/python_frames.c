#include "shim/stack/python_frames.h"

#include "cpython/frames.h"
#include "cpython/lines.h"
#include "cpython/strings.h"
#include "shim/base/options.h"
#include "shim/base/pages.h"
#include "shim/base/thread.h"
#include "shim/stack/python.h"
#include "shim/stack/python_files.h"
#include "shim/writer/writer.h"

#include <limits.h>

enum { CACHE_SLOTS = 1 << 13, CODE_SLOTS = 1 << 11, RUNNING_SLOTS = 1 << 8, LONGEST_CHAIN = 1 << 14 };

struct cached_frame {
    uint64_t key;
    mleak_ref record; /* 0 until a stack needs it */
    enum python_frame_kind kind;
};

struct cached_code {
    uint64_t key;
    enum python_frame_kind kind;
    mleak_ref function, file; /* 0 until a stack needs them */
    long offset;              /* to which `cursor` has been moved */
    struct line_cursor cursor;
};

/* A code object as a walk last saw it. */
struct running_code {
    uint64_t walk;
    struct python_frame frame;
};

struct caches {
    struct running_code running[RUNNING_SLOTS];
    struct cached_frame frames[CACHE_SLOTS];
    struct cached_code codes[CODE_SLOTS];
    uintptr_t chain[LONGEST_CHAIN + 2]; /* the last is always 0 */
};

static const struct cpython here = {.build = &python.build};
static struct vector cache;
static uint64_t walks;
static uintptr_t import_code; /* only ever compared */

void python_frames_forget(void)
{
    cache = (struct vector){0};
}

void python_frames_drop_addresses(void)
{
    vector_free(&cache);
}

/* The last 16 bytes. Those of a shorter object reach back into its header, which is as good. */
static inline uint64_t mix_ending(uintptr_t object, uintptr_t contents)
{
    uint64_t words[2] = {0}, length = cpython_size_of(&here, object);
    if (contents)
        cpython_read(&here.memory, contents + length - sizeof words, words, sizeof words);
    return mleak_mix(object ^ length << 48, mleak_mix(0, words[0]) + words[1]);
}

/* A dead code object's address is soon reused, and so are its parts', so their contents count too. */
static inline uint64_t key_of_code(uintptr_t code)
{
    uintptr_t file = CPYTHON_POINTER(&here, code, code.file), name = CPYTHON_POINTER(&here, code, code.name),
              lines = CPYTHON_POINTER(&here, code, code.lines);
    uint64_t parts = mix_ending(file, cpython_string_data(&here, file)) +
                     3 * mix_ending(name, cpython_string_data(&here, name)) +
                     5 * mix_ending(lines, cpython_bytes_data(&here, lines));
    /* Mixed, or two like functions two lines apart would be one at offsets two bytes apart. */
    return mleak_mix(parts, CPYTHON_FIELD(uint32_t, &here, code, code.first_line));
}

/* Valid until the next call. */
static const char *read_string(uintptr_t string)
{
    static char text[PATH_MAX];
    return cpython_read_string(&here, string, text, sizeof text);
}

SLOW_PATH static enum python_frame_kind classify(uintptr_t code)
{
    const char *name = read_string(CPYTHON_POINTER(&here, code, code.name));
    if (strcmp(name, "_find_and_load") == 0) {
        import_code = code;
        return IMPORT_MACHINERY;
    }
    bool is_module = strcmp(name, "<module>") == 0 || strcmp(name, "_run_module_as_main") == 0;
    if (owner_of_file(read_string(CPYTHON_POINTER(&here, code, code.file)), &options.own) < OWNER_STARTED)
        return is_module ? LIBRARY_MODULE : LIBRARY_FUNCTION;
    return is_module ? USER_MODULE : USER_FUNCTION;
}

static struct cached_code *cached_code(const struct python_frame *frame)
{
    struct cached_code *slot = &((struct caches *)cache.items)->codes[frame->code_key % CODE_SLOTS];
    if (slot->key != frame->code_key)
        *slot = (struct cached_code){frame->code_key, classify(frame->code), .offset = LONG_MAX};
    return slot;
}

static inline struct cached_frame *cached(const struct python_frame *frame)
{
    uint64_t key = mleak_mix(frame->code_key, (uint64_t)frame->offset);
    struct cached_frame *slot = &((struct caches *)cache.items)->frames[key % CACHE_SLOTS];
    if (UNLIKELY(slot->key != key))
        *slot = (struct cached_frame){key, 0, cached_code(frame)->kind};
    return slot;
}

/* A module's top level runs once from end to end, and reading its table afresh for each line is quadratic. */
static uint32_t line_of(const struct python_frame *frame, struct cached_code *code)
{
    if (code->offset > frame->offset)
        code->cursor = cpython_first_line(&here, frame->code);
    code->offset = frame->offset;
    cpython_seek_line(&here, frame->code, frame->offset, &code->cursor);
    return (uint32_t)code->cursor.line;
}

static mleak_ref string_record(uintptr_t string)
{
    const char *text = read_string(string);
    return capture_string(text, strlen(text));
}

mleak_ref python_frame_record(const struct python_frame *frame)
{
    struct cached_frame *slot = cached(frame);
    if (slot->record)
        return slot->record;
    struct cached_code *code = cached_code(frame);
    if (!code->file) {
        code->function = string_record(CPYTHON_POINTER(&here, frame->code, code.name));
        code->file = string_record(CPYTHON_POINTER(&here, frame->code, code.file));
    }
    struct mleak_python_frame record = {
        .function = code->function, .file = code->file, .line = line_of(frame, code)};
    if (record.function && record.file)
        slot->record = python_record_with_origin(frame->address, record);
    return slot->record;
}

uint64_t python_position(int depth)
{
    uint64_t position = 0;
    uintptr_t frame = cpython_innermost_frame(&here, python_thread_state()).frame;
    while (frame) {
        position = mleak_mix(position + CPYTHON_FIELD(uintptr_t, &here, frame, frame.code),
                             CPYTHON_FIELD(uint32_t, &here, frame, frame.instruction));
        frame = --depth ? CPYTHON_POINTER(&here, frame, frame.previous) : 0;
    }
    return position;
}

bool python_is_importing(void)
{
    enum { NEAR_FRAMES = 32 };
    uintptr_t frame = import_code ? cpython_innermost_frame(&here, python_thread_state()).frame : 0;
    for (int left = NEAR_FRAMES; frame && left; left--) {
        if (!cpython_is_entry_mark(&here, frame) && cpython_frame_code(&here, frame) == import_code)
            return true;
        frame = CPYTHON_POINTER(&here, frame, frame.previous);
    }
    return false;
}

static inline bool read_frame(uintptr_t frame, struct python_frame *read)
{
    uintptr_t code = cpython_frame_code(&here, frame);
    if (!code)
        return false;
    struct running_code *last = &((struct caches *)cache.items)->running[mleak_mix(0, code) % RUNNING_SLOTS];
    long offset = cpython_frame_offset(&here, frame, code);
    /* In exact mode each allocation brings a walk, so no new code can take an address between two walks. */
    bool same_code = options.exact && last->frame.code == code && walks - last->walk <= 1;
    if (!same_code) {
        if (!cpython_is_code(&here, code))
            return false;
        last->frame = (struct python_frame){.code = code, .code_key = key_of_code(code)};
    }
    if (last->frame.offset != offset || !last->frame.record) {
        last->frame.offset = offset;
        const struct cached_frame *known = cached(&last->frame);
        last->frame.kind = known->kind;
        last->frame.record = known->record;
    }
    last->walk = walks;
    *read = last->frame;
    read->address = frame;
    return true;
}

/* Nested imports are hundreds of frames deep. Checking the links that were there last time is several times
 * faster than following them, since no load waits for the one before. */
static bool read_outermost(uintptr_t frame, struct python_frame *read)
{
    uintptr_t *chain = ((struct caches *)cache.items)->chain;
    size_t last = 0;
    chain[0] = frame;
    while (chain[last + 1] && CPYTHON_FIELD(uintptr_t, &here, chain[last], frame.previous) == chain[last + 1])
        last++;
    while (last < LONGEST_CHAIN && (frame = CPYTHON_POINTER(&here, chain[last], frame.previous)))
        chain[++last] = frame;
    while (last && cpython_is_entry_mark(&here, chain[last]))
        last--;
    return last && read_frame(chain[last], read);
}

size_t python_walk(struct python_frame *frames, size_t capacity, bool *skips_imports)
{
    struct cpython_cursor at = cpython_innermost_frame(&here, python_thread_state());
    bool may_skip = *skips_imports;
    *skips_imports = false;
    walks++;
    if (!at.frame || !vector_reserve(&cache, sizeof(struct caches)))
        return 0;
    size_t count = 0, anchored = 0;
    for (int steps = 0; at.frame && count < capacity && steps < LONGEST_CHAIN; steps++) {
        if (!cpython_is_entry_mark(&here, at.frame) && read_frame(at.frame, &frames[count]) &&
            frames[count++].kind == IMPORT_MACHINERY && may_skip) {
            *skips_imports = true;
            return count + (count < capacity && read_outermost(at.frame, &frames[count]));
        }
        uintptr_t anchor = cpython_next_frame(&here, &at);
        while (anchor && anchored < count)
            frames[anchored++].anchor = anchor;
    }
    return count;
}
