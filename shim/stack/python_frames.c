#include "shim/stack/python_frames.h"

#include "common/system.h"
#include "shim/base/options.h"
#include "shim/base/pages.h"
#include "shim/base/thread.h"
#include "shim/capture/writer.h"
#include "shim/stack/python.h"
#include "shim/stack/python_lines.h"

#include <limits.h>

enum { CACHE_SLOTS = 1 << 13, CODE_SLOTS = 1 << 11, RUNNING_SLOTS = 1 << 8, LONGEST_CHAIN = 1 << 14 };

#define FIELD(type, object, offset) (*(type const *)((object) + (offset)))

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
    const char *chain[LONGEST_CHAIN + 2]; /* the last is always NULL */
};

static struct vector cache;
static uint64_t walks;
static char text[PATH_MAX];

void python_frames_forget(void)
{
    cache = (struct vector){0};
}

void python_frames_drop_addresses(void)
{
    vector_free(&cache);
}

static const char *pointer_at(const char *object, uint32_t offset)
{
    /* 3.14 keeps a tag in the low bits of some references. */
    return (const char *)(FIELD(uintptr_t, object, offset) & ~(uintptr_t)7);
}

static size_t size_of(const char *object)
{
    return FIELD(size_t, object, PYTHON_OBJECT_SIZE + python.layout.longer_head);
}

static uint32_t state_of(const char *string)
{
    return FIELD(uint32_t, string, PYTHON_STRING_STATE + python.layout.longer_head) >>
           python.layout.string_state_shift;
}

static const char *data_of(const char *bytes)
{
    return bytes + PYTHON_BYTES_DATA + python.layout.longer_head;
}

static size_t put_utf8(char *out, uint32_t letter)
{
    /* os.fsdecode turns each byte that is not UTF-8 into one of these surrogates. */
    if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff)) {
        *out = (char)letter;
        return 1;
    }
    size_t length = letter < 0x800 ? 2 : letter < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, letter >>= 6)
        out[i] = (char)(0x80 | (letter & 0x3f));
    out[0] = (char)(0xf00 >> length | letter);
    return length;
}

/* NULL for an instance of a subclass of str, which keeps its letters elsewhere. */
static const char *letters_of(const char *string)
{
    uint32_t state = state_of(string);
    if (!(state & PYTHON_STRING_COMPACT))
        return NULL;
    return string + (state & PYTHON_STRING_ASCII ? python.layout.ascii_data : python.layout.compact_data);
}

/* Returns the string as UTF-8, valid until the next call. */
static const char *read_string(const char *string)
{
    const char *letters = letters_of(string);
    size_t width = (state_of(string) & PYTHON_STRING_KIND_MASK) >> 2, length = 0;
    if (!letters || width > sizeof(uint32_t))
        return "?";
    if (state_of(string) & PYTHON_STRING_ASCII && size_of(string) < sizeof text)
        return letters;
    for (size_t i = 0; i < size_of(string) && length + 5 < sizeof text; i++) {
        uint32_t letter = 0;
        memcpy(&letter, letters + i * width, width);
        length += put_utf8(text + length, letter);
    }
    text[length] = '\0';
    return text;
}

/* The last 16 bytes. Those of a shorter object reach back into its header, which is as good. */
static inline uint64_t mix_ending(const char *object, const char *contents)
{
    uint64_t words[2] = {0}, length = size_of(object);
    if (contents)
        memcpy(words, contents + length - sizeof words, sizeof words);
    return mleak_mix((uintptr_t)object ^ length << 48, mleak_mix(0, words[0]) + words[1]);
}

/* A dead code object's address is soon reused, and so are its parts', so their contents count too. */
static inline uint64_t key_of_code(const char *code)
{
    const char *file = pointer_at(code, python.layout.code_file),
               *name = pointer_at(code, python.layout.code_name),
               *lines = pointer_at(code, python.layout.code_lines);
    uint64_t parts = mix_ending(file, letters_of(file)) + 3 * mix_ending(name, letters_of(name)) +
                     5 * mix_ending(lines, data_of(lines));
    /* Mixed, or two like functions two lines apart would be one at offsets two bytes apart. */
    return mleak_mix(parts, FIELD(uint32_t, code, python.layout.code_first_line));
}

SLOW_PATH static enum python_frame_kind classify(const char *code)
{
    const char *name = read_string(pointer_at(code, python.layout.code_name));
    if (strcmp(name, "_find_and_load") == 0)
        return IMPORT_MACHINERY;
    bool is_module = strcmp(name, "<module>") == 0 || strcmp(name, "_run_module_as_main") == 0;
    if (is_library_file(read_string(pointer_at(code, python.layout.code_file))))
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
        code->cursor = (struct line_cursor){.line = FIELD(int, frame->code, python.layout.code_first_line)};
    code->offset = frame->offset;
    const char *lines = pointer_at(frame->code, python.layout.code_lines);
    python_seek_line(python.version, (const uint8_t *)data_of(lines), size_of(lines), frame->offset,
                     &code->cursor);
    return (uint32_t)code->cursor.line;
}

static mleak_ref string_record(const char *code, uint32_t field)
{
    const char *string = read_string(pointer_at(code, field));
    return capture_string(string, strlen(string));
}

mleak_ref python_frame_record(const struct python_frame *frame)
{
    struct cached_frame *slot = cached(frame);
    if (slot->record)
        return slot->record;
    struct cached_code *code = cached_code(frame);
    if (!code->file) {
        code->function = string_record(frame->code, python.layout.code_name);
        code->file = string_record(frame->code, python.layout.code_file);
    }
    struct mleak_python_frame record = {
        .function = code->function, .file = code->file, .line = line_of(frame, code)};
    if (record.function && record.file)
        slot->record = capture_intern(MLEAK_RECORD_PYTHON_FRAME, &record, sizeof record);
    return slot->record;
}

static bool is_code(const char *object)
{
    return pointer_at(object, PYTHON_OBJECT_TYPE + python.layout.longer_head) == python.code_type;
}

static const char *bytecode_of(const char *frame, const char *code)
{
    uint32_t copy = python.layout.code_copies ? FIELD(uint32_t, frame, python.layout.frame_copy_number) : 0;
    if (LIKELY(!copy) || !is_code(code))
        return code + python.layout.code_instructions;
    return FIELD(const char *, pointer_at(code, python.layout.code_copies),
                 PYTHON_CODE_COPIES_FIRST + copy * sizeof code);
}

static long instruction_offset(const char *frame, const char *code)
{
    if (python.version >= 311)
        return FIELD(const char *, frame, python.layout.frame_instruction) - bytecode_of(frame, code);
    return FIELD(int, frame, python.layout.frame_instruction) * (python.version == 310 ? 2L : 1L);
}

static const char *innermost_frame(const char **cframe)
{
    const char *state = python_thread_state();
    *cframe = state ? pointer_at(state, python.layout.thread_frame) : NULL;
    bool indirect = python.version == 311 || python.version == 312;
    return *cframe && indirect ? pointer_at(*cframe, python.layout.cframe_frame) : *cframe;
}

uint64_t python_position(void)
{
    const char *cframe, *frame = innermost_frame(&cframe);
    if (!frame)
        return 0;
    return mleak_mix(FIELD(uintptr_t, frame, python.layout.frame_code),
                     FIELD(uint32_t, frame, python.layout.frame_instruction));
}

static inline bool read_frame(const char *frame, struct python_frame *read)
{
    const char *code = pointer_at(frame, python.layout.frame_code);
    if (!code)
        return false;
    struct running_code *last =
        &((struct caches *)cache.items)->running[mleak_mix(0, (uintptr_t)code) % RUNNING_SLOTS];
    long offset = instruction_offset(frame, code);
    /* In exact mode each allocation brings a walk, so no new code can take an address between two walks. */
    bool same_code = options.exact && last->frame.code == code && walks - last->walk <= 1;
    if (!same_code) {
        if (!is_code(code))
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
    return true;
}

static bool is_entry_mark(const char *frame)
{
    return python.version >= 312 && FIELD(char, frame, python.layout.frame_owner) >= PYTHON_OWNED_BY_C;
}

/* Nested imports are hundreds of frames deep. Checking the links that were there last time is several times
 * faster than following them, since no load waits for the one before. */
static bool read_outermost(const char *frame, struct python_frame *read)
{
    const char **chain = ((struct caches *)cache.items)->chain;
    uint32_t previous = python.layout.frame_previous;
    size_t last = 0;
    chain[0] = frame;
    while (chain[last + 1] && FIELD(const char *, chain[last], previous) == chain[last + 1])
        last++;
    while (last < LONGEST_CHAIN && (frame = pointer_at(chain[last], previous)))
        chain[++last] = frame;
    while (last && is_entry_mark(chain[last]))
        last--;
    return last && read_frame(chain[last], read);
}

size_t python_walk(struct python_frame *frames, size_t capacity, bool *skips_imports)
{
    const char *cframe, *frame = innermost_frame(&cframe);
    bool may_skip = *skips_imports;
    *skips_imports = false;
    walks++;
    if (!frame || !vector_reserve(&cache, sizeof(struct caches)))
        return 0;
    size_t count = 0, anchored = 0;
    for (int steps = 0; frame && count < capacity && steps < LONGEST_CHAIN; steps++) {
        const char *anchor = is_entry_mark(frame) ? frame : NULL;
        if (!anchor && read_frame(frame, &frames[count]) && frames[count++].kind == IMPORT_MACHINERY &&
            may_skip) {
            *skips_imports = true;
            return count + (count < capacity && read_outermost(frame, &frames[count]));
        }
        if (python.version == 311 && FIELD(char, frame, PYTHON_311_IS_ENTRY) && cframe) {
            anchor = cframe;
            cframe = pointer_at(cframe, PYTHON_311_CFRAME_PREVIOUS);
        }
        while (anchor && anchored < count)
            frames[anchored++].anchor = (uintptr_t)anchor;
        frame = pointer_at(frame, python.layout.frame_previous);
    }
    return count;
}
