#include "cpython/bytecode.h"
#include "cpython/depths.h"
#include "cpython/strings.h"

enum { LEVELS = 64 };

static bool names_dropping_method(const struct cpython_bytecode *bytecode,
                                  const struct cpython_instruction *load)
{
    static const char methods[][12] = {"clear",       "pop",   "popleft", "popitem", "remove", "discard",
                                       "cache_clear", "close", "release", "unlink",  "free"};
    char name[sizeof *methods + 1];
    uintptr_t string = cpython_attribute_name(bytecode, load);
    if (!string)
        return false;
    cpython_read_string(bytecode->python, string, name, sizeof name);
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (strcmp(name, methods[i]) == 0)
            return true;
    return false;
}

static uint64_t bit(int32_t level)
{
    return level >= 0 && level < LEVELS ? UINT64_C(1) << level : 0;
}

/* `methods` has a bit for each level of the value stack that holds a dropping method. Returns whether the
 * instruction calls one. */
static bool follow_methods(const struct cpython_bytecode *bytecode, const struct cpython_depths *walk,
                           uint64_t *methods)
{
    const struct cpython_instruction *now = &walk->instruction;
    if (walk->depth < 0)
        return false;
    int32_t top = walk->depth + now->effect - 1;
    if (now->kind == CPYTHON_OP_ATTRIBUTE) {
        *methods &= bit(walk->depth - 1) - 1;
        *methods |= names_dropping_method(bytecode, now) ? bit(walk->depth - 1) : 0;
        return false;
    }
    /* In these versions, a null lies beneath what was loaded as a plain attribute. */
    unsigned version = cpython_version(bytecode->python);
    uint64_t callee = bit(top) | (version == 311 || version == 312 ? bit(top + 1) : 0);
    bool calls = now->kind == CPYTHON_OP_CALL && (*methods & callee);
    bool leaves_top = now->target >= 0 || now->kind == CPYTHON_OP_PRECALL;
    *methods &= top < 0 ? 0 : bit(top + leaves_top) - 1;
    return calls;
}

static bool is_store(unsigned kind)
{
    return kind == CPYTHON_OP_STORE || kind == CPYTHON_OP_STORE_LOCAL || kind == CPYTHON_OP_STORE_PAIR;
}

/* Whether `e = None; del e` begins at `start`, where the compiler puts it for `except ... as e`. */
static bool unbinds_exception(const struct cpython_bytecode *bytecode, int32_t start, unsigned kind_before)
{
    struct cpython_instruction load, store, delete, after;
    cpython_decode(bytecode, start, &load);
    cpython_decode(bytecode, load.end, &store);
    cpython_decode(bytecode, store.end, &delete);
    cpython_decode(bytecode, delete.end, &after);
    if (load.kind != CPYTHON_OP_CONSTANT || !is_store(store.kind) || delete.kind != CPYTHON_OP_DELETE ||
        store.argument != delete.argument)
        return false;
    if (cpython_version(bytecode->python) < 309)
        return after.kind == CPYTHON_OP_END_HANDLER;
    return kind_before == CPYTHON_OP_END_HANDLER || after.kind == CPYTHON_OP_RERAISE;
}

bool cpython_drops_at(const struct cpython *python, uintptr_t code, long offset)
{
    struct cpython_bytecode bytecode = cpython_open_bytecode(python, code);
    struct cpython_depths walk = {0};
    struct {
        int32_t start;
        uint8_t kind;
    } before[3] = {{0}}; /* the latest first */
    uint64_t methods = 0;
    bool has_called = false;
    while (offset >= 0 && cpython_step(&bytecode, &walk)) {
        unsigned kind = walk.instruction.kind;
        bool calls = follow_methods(&bytecode, &walk, &methods);
        /* Once it is specialised, 3.11's PRECALL does the work of the CALL after it. */
        if (offset < walk.instruction.end && kind != CPYTHON_OP_PRECALL) {
            if (is_store(kind))
                return !unbinds_exception(&bytecode, before[0].start, before[1].kind);
            if (kind == CPYTHON_OP_DELETE)
                return !unbinds_exception(&bytecode, before[1].start, before[2].kind);
            return calls || (has_called && kind == CPYTHON_OP_POP);
        }
        has_called = calls;
        before[2] = before[1];
        before[1] = before[0];
        before[0].start = walk.instruction.start;
        before[0].kind = walk.instruction.kind;
    }
    return false;
}
