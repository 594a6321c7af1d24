/* A library for ctypes, which gives cpython/ its own process to read through /proc/self/mem. */
#include "cpython/frames.h"
#include "cpython/references.h"
#include "cpython/roots.h"
#include "support.h"

#include <fcntl.h>

static int memory;
static struct cpython_build build;
size_t read_count;

/* Without a limit of its own, a hang would show only on the clock. */
enum { MOST_READS = 1 << 20, MOST_REFERENCES = 500, ROUNDS = 40 };

static struct {
    uint64_t seed, one_in;
    const uintptr_t *objects;
    size_t count;
} damage;

static uint64_t mix(uint64_t value)
{
    for (int i = 0; i < 3; i++)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
    return value ^ value >> 32;
}

/* A word is damaged in the same way each time that it is read, so that lists can run in circles. */
static void do_damage(uintptr_t address, char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t choice = mix((address + at) ^ damage.seed), noise = mix(choice), word = 0;
        if (choice % damage.one_in)
            continue;
        size_t length = size - at < sizeof word ? size - at : sizeof word;
        memcpy(&word, bytes + at, length);
        const uint64_t words[] = {0,
                                  noise,
                                  noise >> noise % 64,
                                  UINT64_MAX,
                                  INT64_MAX,
                                  (uint64_t)INT64_MIN,
                                  address,
                                  word ^ UINT64_C(1) << noise % 64,
                                  damage.objects[noise % damage.count]};
        memcpy(bytes + at, &words[(choice >> 32) % (sizeof words / sizeof *words)], length);
    }
}

static bool read_own(void *context, uintptr_t address, void *into, size_t size)
{
    (void)context;
    read_count++;
    if (pread(memory, into, size, (off_t)address) != (ssize_t)size)
        return false;
    if (damage.one_in) {
        CHECK(read_count < MOST_READS);
        do_damage(address, into, size);
    }
    return true;
}

static const struct cpython python = {{read_own, NULL}, &build};

const struct cpython *inspect(unsigned version, uintptr_t runtime, uintptr_t code_type)
{
    CHECK((memory = open("/proc/self/mem", O_RDONLY)) >= 0);
    CHECK(cpython_layout_for(version, &python.memory, runtime, &build.layout));
    build.code_type = code_type;
    return &python;
}

const size_t type_size = sizeof(struct cpython_type);

/* Gathered here, since a visitor in Python would change what is being read. */
struct list {
    size_t count, capacity;
    struct cpython_reference *references;
};

bool append(const struct cpython_reference *reference, void *context)
{
    struct list *list = context;
    CHECK(list->count < list->capacity);
    list->references[list->count++] = *reference;
    return list->count < list->capacity;
}

/* The frame that is `depth` calls out from the innermost. */
uintptr_t frame_of(uintptr_t state, int depth)
{
    struct cpython_cursor cursor = cpython_innermost_frame(&python, state);
    while (cursor.frame && (cpython_is_entry_mark(&python, cursor.frame) || depth-- > 0))
        cpython_next_frame(&python, &cursor);
    return cursor.frame;
}

int count_living(const uintptr_t *objects, int count)
{
    int living = 0;
    for (int i = 0; i < count; i++)
        living += cpython_reference_count(&python, objects[i]) != 0;
    return living;
}

static bool name_it(const struct cpython_reference *reference, void *context)
{
    size_t *count = context;
    char name[24];
    size_t size = 1 + *count % sizeof name;
    CHECK(reference->target && reference->via <= CPYTHON_VIA_DATA);
    cpython_reference_name(&python, reference, name + sizeof name - size, size);
    CHECK(memchr(name + sizeof name - size, '\0', size));
    return ++*count < MOST_REFERENCES;
}

static size_t ask_everything(uintptr_t object, uintptr_t type_address, size_t stride)
{
    size_t count = read_count = 0;
    struct cpython_type type;
    char name[16];
    cpython_reference_count(&python, object);
    cpython_next_thread(&python, cpython_first_thread(&python, object));
    cpython_thread_dict(&python, object);
    cpython_modules(&python, object);
    cpython_frame_globals(&python, object);
    cpython_visit_frame(&python, object, name_it, &count);
    if (!cpython_read_type(&python, type_address, &type))
        return count;
    CHECK(memchr(type.name, '\0', sizeof type.name));
    CHECK(cpython_item_count(&python, object, &type) >= -1 &&
          cpython_item_bound(&python, object, &type) >= -1);
    CHECK(cpython_descriptor(&python, object, &type) >= -1);
    cpython_thread_handle(&python, object, &type);
    cpython_namespace(&python, object, &type);
    CHECK(strlen(cpython_scope_name(&python, object, &type, name, sizeof name)) < sizeof name);
    count = 0;
    cpython_visit_references(&python, object, &type, stride, name_it, &count);
    CHECK(count <= MOST_REFERENCES);
    return count;
}

/* Reads each object as its own type and as another's, with more or fewer words damaged. Returns how many
 * references that gave. */
size_t read_damaged(const uintptr_t *objects, size_t count, uintptr_t frame)
{
    const size_t strides[] = {1, 1, 0, 7, SIZE_MAX};
    size_t reported = 0;
    damage.objects = objects;
    damage.count = count;
    for (size_t turn = 0; turn < ROUNDS * count; turn++) {
        damage.one_in = 0;
        uintptr_t object = objects[turn % count], type = cpython_type_of(&python, object);
        uintptr_t other_type = cpython_type_of(&python, objects[mix(turn) % count]);
        size_t stride = strides[turn / count % (sizeof strides / sizeof *strides)];
        damage.seed = mix(turn + 1);
        damage.one_in = UINT64_C(1) << damage.seed % 8;
        reported += ask_everything(object, type, stride) + ask_everything(object, other_type, stride) +
                    ask_everything(frame, type, stride) + ask_everything(damage.seed, type, stride);
    }
    damage.one_in = 0;
    return reported;
}
