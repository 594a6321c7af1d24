#include "cpython/counters.h"

#include "cpython/frames.h"
#include "cpython/instructions.h"
#include "cpython/iterators.h"
#include "cpython/strings.h"

enum {
    STACK_BEFORE_311 = 64, /* f_valuestack */
    SLOTS_IN_306 = 376,
    SLOTS_BEFORE_309 = 360,
    VARIABLE_NAMES_BEFORE_308 = 64,
    VARIABLE_NAMES_IN_308 = 72,
    TAG_BITS = 3,
    TAGGED_INTEGER = 3,
    MOST_WRAPPERS = 5,
    MOST_TQDM_VARIABLES = 32,
};

static uintptr_t untag(uintptr_t slot)
{
    return (slot & TAG_BITS) == TAGGED_INTEGER ? 0 : slot & ~(uintptr_t)TAG_BITS;
}

static uintptr_t variable_names(const struct cpython *python, uintptr_t code)
{
    size_t offset = cpython_object_layout(python)->code.names[0];
    if (!offset)
        offset = cpython_version(python) < 308 ? VARIABLE_NAMES_BEFORE_308 : VARIABLE_NAMES_IN_308;
    return cpython_word_of(python, code, offset);
}

static uintptr_t slot_address(const struct cpython *python, uintptr_t frame, size_t slot)
{
    size_t offset = cpython_object_layout(python)->frame.slots;
    if (!offset)
        offset = cpython_version(python) == 306 ? SLOTS_IN_306 : SLOTS_BEFORE_309;
    return frame + offset + slot * CPYTHON_WORD;
}

static uintptr_t read_variable(const struct cpython *python, uintptr_t frame, size_t slot)
{
    return untag(cpython_word_at(python, slot_address(python, frame, slot)));
}

/* From 3.15 a sequence needs no iterator, and its index is in the slot above it. */
struct stacked {
    uintptr_t iterator, index;
};

static struct stacked read_stacked(const struct cpython *python, uintptr_t frame, uintptr_t code, size_t slot)
{
    unsigned version = cpython_version(python);
    uintptr_t stack =
        version < 311 ? cpython_word_at(python, frame + STACK_BEFORE_311)
                      : slot_address(python, frame, cpython_size_of(python, variable_names(python, code)));
    struct stacked stacked = {0};
    cpython_read(&python->memory, stack + slot * CPYTHON_WORD, &stacked,
                 version >= 315 ? sizeof stacked : sizeof stacked.iterator);
    stacked.iterator = untag(stacked.iterator);
    return stacked;
}

static bool is_named(const struct cpython *wary, uintptr_t string, const char *name)
{
    char text[sizeof "__iter__"];
    size_t size = strlen(name) + 1;
    cpython_read(&wary->memory, string + wary->build->layout.string.ascii_data, text, size);
    return memcmp(text, name, size) == 0;
}

static bool is_in_tqdm(const struct cpython *wary, uintptr_t code)
{
    enum { TAIL = 32 };
    char end[TAIL] = "";
    uintptr_t file = CPYTHON_POINTER(wary, code, code.file), letters = cpython_string_data(wary, file);
    size_t width = (cpython_string_state(wary, file) & CPYTHON_STRING_KIND_MASK) >> 2;
    size_t length = cpython_size_of(wary, file), count = length < sizeof end ? length : sizeof end - 1;
    uint8_t wide[TAIL * sizeof(uint32_t)];
    if (!letters || !width || width > sizeof(uint32_t))
        return false;
    cpython_read(&wary->memory, letters + (length - count) * width, wide, count * width);
    for (size_t i = 0; i < count; i++)
        end[i] = (char)(wide[i * width] | !wide[i * width]);
    return strstr(end, "/tqdm/") != NULL;
}

/* Returns false unless the code is a progress bar's. `slot` is that of its `n`, or MOST_TQDM_VARIABLES. */
static bool recognise_tqdm(const struct cpython *wary, uintptr_t code, size_t *slot)
{
    /* The code and the slot share a word, so that threads need no lock. A notebook's bar wraps a plain one.
     */
    static uintptr_t remembered[2];
    for (size_t i = 0; i < 2; i++) {
        uintptr_t entry = __atomic_load_n(&remembered[i], __ATOMIC_RELAXED);
        *slot = entry & UINT8_MAX;
        if (entry >> 8 == code)
            return code != 0;
    }
    if (!is_named(wary, CPYTHON_POINTER(wary, code, code.name), "__iter__") || !is_in_tqdm(wary, code))
        return false;
    uintptr_t names = variable_names(wary, code), items = cpython_tuple_items(wary, names);
    size_t count = cpython_size_of(wary, names);
    *slot = MOST_TQDM_VARIABLES;
    for (size_t i = 0; i < count && i < *slot; i++)
        if (is_named(wary, cpython_word_at(wary, items + i * CPYTHON_WORD), "n"))
            *slot = i;
    __atomic_store_n(&remembered[*slot == MOST_TQDM_VARIABLES], code << 8 | *slot, __ATOMIC_RELAXED);
    return true;
}

static bool read_integer(const struct cpython *wary, uintptr_t object, int64_t *value)
{
    return cpython_read_iterator(wary, object, value) == CPYTHON_COUNTS_INTEGER;
}

static bool read_position(const struct cpython *wary, struct stacked stacked, int64_t *position)
{
    for (int wrappers = 0; wrappers <= MOST_WRAPPERS; wrappers++) {
        if ((stacked.index & TAG_BITS) == TAGGED_INTEGER) {
            *position = (intptr_t)stacked.index >> 2;
            return true;
        }
        enum cpython_counting counting = cpython_read_iterator(wary, stacked.iterator, position);
        if (counting == CPYTHON_COUNTS_BY_INNER) {
            stacked = (struct stacked){(uintptr_t)*position, 0};
            continue;
        }
        if (counting != CPYTHON_COUNTS_GENERATOR)
            return counting == CPYTHON_COUNTS_ITSELF;
        uintptr_t frame = (uintptr_t)*position, code = frame ? cpython_frame_code(wary, frame) : 0;
        size_t slot;
        if (!code || !recognise_tqdm(wary, code, &slot))
            return false;
        if (slot < MOST_TQDM_VARIABLES && read_integer(wary, read_variable(wary, frame, slot), position))
            return true;
        /* A disabled bar counts nothing, and only loops over what it was given. */
        stacked = read_stacked(wary, frame, code, 0);
    }
    return false;
}

bool cpython_read_counter(const struct cpython *python, const struct cpython *wary, uintptr_t frame,
                          const struct cpython_loop *loop, struct cpython_count *count)
{
    struct stacked stacked = {0};
    if (loop->slot >= 0)
        stacked = read_stacked(python, frame, cpython_frame_code(python, frame), (size_t)loop->slot);
    int64_t position;
    if (!read_position(wary, stacked, &position) &&
        !(loop->variable >= 0 &&
          read_integer(wary, read_variable(python, frame, (size_t)loop->variable), &position)))
        return false;
    *count = (struct cpython_count){stacked.iterator, position};
    return true;
}
