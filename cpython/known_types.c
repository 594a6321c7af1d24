#include "cpython/known_types.h"

#include "cpython/object_layout.h"

const char *const cpython_own_names[CPYTHON_OWN_NAME_COUNT] = {
    [CPYTHON_UNNAMED] = "",
    [CPYTHON_NAMED_ANNOTATIONS] = "__annotations__",
    [CPYTHON_NAMED_ARGS] = "args",
    [CPYTHON_NAMED_BASE] = "base",
    [CPYTHON_NAMED_CALLBACK] = "__callback__",
    [CPYTHON_NAMED_CAUSE] = "__cause__",
    [CPYTHON_NAMED_CONTEXT] = "__context__",
    [CPYTHON_NAMED_F_BACK] = "f_back",
    [CPYTHON_NAMED_F_TRACE] = "f_trace",
    [CPYTHON_NAMED_SELF] = "__self__",
    [CPYTHON_NAMED_TB_NEXT] = "tb_next",
    [CPYTHON_NAMED_TRACEBACK] = "__traceback__",
};

/* clang-format off */
#define NAMED(at, text) {.offset = at, .via = CPYTHON_VIA_ATTRIBUTE, .name = CPYTHON_NAMED_##text}
#define OBJECT(at) {.offset = at, .via = CPYTHON_VIA_INTERNAL}
#define POINTER(at) {.offset = at, .via = CPYTHON_VIA_FIELD}
#define DATA(at) {.offset = at, .via = CPYTHON_VIA_DATA}
#define STORE(at) {.offset = at, .via = CPYTHON_VIA_STORE}
#define STORE_BEHIND(at) {.offset = at, .via = CPYTHON_VIA_STORE, .is_indirect = true}
#define STALE(at) {.offset = at, .is_ignored = true}
#define GENERATORS "generator coroutine async_generator"

/* The first row that fits is taken. */
static const struct cpython_known_type known_types[] = {
    {"int float complex bytes str NoneType range_iterator", .kind = CPYTHON_LEAF},
    {"code", .kind = CPYTHON_LEAF, .rest = CPYTHON_REST_MEMBERS},

    {"list", .kind = CPYTHON_LIST, .length = CPYTHON_OBJECT_SIZE},
    {"tuple", .kind = CPYTHON_TUPLE, .length = CPYTHON_OBJECT_SIZE},
    {"dict", .kind = CPYTHON_DICT, .length = CPYTHON_DICT_USED},
    {"frozendict", .since = 315, .kind = CPYTHON_DICT, .length = CPYTHON_DICT_USED},
    {"collections.OrderedDict", .kind = CPYTHON_DICT, .length = CPYTHON_DICT_USED, .node_table = 64},
    {"set frozenset", .kind = CPYTHON_SET, .length = CPYTHON_SET_USED},
    {"collections.deque", .kind = CPYTHON_DEQUE, .length = CPYTHON_OBJECT_SIZE, .bound = 64},
    {"functools._lru_cache_wrapper", .kind = CPYTHON_LRU_CACHE, .fields = {OBJECT(72), OBJECT(88)},
     .cache = 72, .bound = 96},
    /* Without its neighbours, which would make a chain of the cache. */
    {"functools._lru_list_elem", .fields = {OBJECT(40), OBJECT(48)}},

    {"_thread._local", .kind = CPYTHON_THREAD_LOCAL, .rest = CPYTHON_REST_UNKNOWN},

    {"type", .kind = CPYTHON_TYPE,
     .fields = {OBJECT(CPYTHON_TYPE_BASE), OBJECT(CPYTHON_TYPE_BASES), OBJECT(CPYTHON_TYPE_MRO)}},
    {"module", .until = 314, .kind = CPYTHON_MODULE, .fields = {POINTER(32), OBJECT(48)}},
    {"module", .kind = CPYTHON_MODULE, .fields = {POINTER(24), OBJECT(40)}},
    /* The code, the docstring, the name and the qualified name. */
    {"function", .until = 309, .kind = CPYTHON_FUNCTION,
     .fields = {OBJECT(16), OBJECT(56), OBJECT(64), OBJECT(104), NAMED(96, ANNOTATIONS)}},
    {"function", .until = 311, .kind = CPYTHON_FUNCTION,
     .fields = {OBJECT(48), OBJECT(80), OBJECT(32), OBJECT(40), NAMED(112, ANNOTATIONS)}},
    /* Also the type parameters, and then the function that makes the annotations. */
    {"function", .until = 313, .kind = CPYTHON_FUNCTION,
     .fields = {OBJECT(48), OBJECT(80), OBJECT(32), OBJECT(40), NAMED(112, ANNOTATIONS), OBJECT(120)}},
    {"function", .kind = CPYTHON_FUNCTION,
     .fields = {OBJECT(48), OBJECT(80), OBJECT(32), OBJECT(40), NAMED(112, ANNOTATIONS), OBJECT(120),
                OBJECT(128)}},
    {"cell", .kind = CPYTHON_CELL, .fields = {OBJECT(16)}},
    {"method", .rest = CPYTHON_REST_MEMBERS},
    {"builtin_function_or_method", .fields = {NAMED(24, SELF)}},

    {"frame", .until = 309, .kind = CPYTHON_FRAME, .fields = {NAMED(24, F_BACK), NAMED(80, F_TRACE)}},
    {"frame", .until = 310, .kind = CPYTHON_FRAME, .fields = {NAMED(24, F_BACK), NAMED(72, F_TRACE)}},
    {"frame", .until = 312, .kind = CPYTHON_FRAME, .fields = {NAMED(16, F_BACK), NAMED(32, F_TRACE)}},
    /* Also what was written to f_locals, or copied for it. */
    {"frame", .until = 313, .kind = CPYTHON_FRAME,
     .fields = {NAMED(16, F_BACK), NAMED(32, F_TRACE), OBJECT(48), OBJECT(56)}},
    {"frame", .kind = CPYTHON_FRAME,
     .fields = {NAMED(16, F_BACK), NAMED(32, F_TRACE), OBJECT(48), OBJECT(56), OBJECT(64)}},
    /* The two names, and the exception that is being handled. */
    {GENERATORS, .until = 309, .kind = CPYTHON_GENERATOR,
     .fields = {OBJECT(48), OBJECT(56), OBJECT(72), OBJECT(80)}},
    {GENERATORS, .until = 310, .kind = CPYTHON_GENERATOR,
     .fields = {OBJECT(40), OBJECT(48), OBJECT(64), OBJECT(72)}},
    {GENERATORS, .until = 311, .kind = CPYTHON_GENERATOR, .fields = {OBJECT(32), OBJECT(40), OBJECT(48)}},
    {GENERATORS, .kind = CPYTHON_GENERATOR, .fields = {OBJECT(24), OBJECT(32), OBJECT(40)}},
    {"traceback", .rest = CPYTHON_REST_MEMBERS, .fields = {NAMED(16, TB_NEXT)}},
    {"BaseException", .until = 310,
     .fields = {NAMED(24, ARGS), NAMED(32, TRACEBACK), NAMED(40, CONTEXT), NAMED(48, CAUSE)}},
    {"BaseException",
     .fields = {NAMED(24, ARGS), OBJECT(32), NAMED(40, TRACEBACK), NAMED(48, CONTEXT), NAMED(56, CAUSE)}},
    {"weakref weakproxy weakcallableproxy weakref.ReferenceType weakref.ProxyType weakref.CallableProxyType",
     .kind = CPYTHON_WEAK_REFERENCE, .fields = {NAMED(24, CALLBACK)}},

    {"list_iterator list_reverseiterator tuple_iterator iterator reversed", .fields = {OBJECT(24)}},
    {"set_iterator dict_keys dict_values dict_items mappingproxy", .fields = {OBJECT(16)}},
    {"dict_keyiterator dict_valueiterator dict_itemiterator", .fields = {OBJECT(16), OBJECT(40)}},
    {"enumerate zip", .fields = {OBJECT(24), OBJECT(32)}},
    {"map filter", .fields = {OBJECT(16), OBJECT(24)}},

    {"bytearray", .fields = {STORE(32)}, .length = CPYTHON_OBJECT_SIZE},
    {"array.array", .fields = {STORE(24)}, .length = CPYTHON_OBJECT_SIZE},
    {"_io.BytesIO", .fields = {STORE(16)}},
    /* Until it is first read, the text gathers in lists, or later in a writer. */
    {"_io.StringIO", .until = 311, .rest = CPYTHON_REST_UNKNOWN, .fields = {STORE(16), OBJECT(56), OBJECT(64)}},
    {"_io.StringIO", .until = 313, .rest = CPYTHON_REST_UNKNOWN, .fields = {STORE(16), STORE(56), STALE(64)}},
    {"_io.StringIO", .rest = CPYTHON_REST_UNKNOWN, .fields = {STORE(16), STORE_BEHIND(56), DATA(56)}},
    {"numpy.ndarray", .kind = CPYTHON_NUMPY_ARRAY, .fields = {DATA(32), NAMED(48, BASE), OBJECT(56)}},

    {"mmap.mmap", .fields = {DATA(16)}, .descriptor = 56},
    {"_io.FileIO", .until = 313, .descriptor = 16, .owner_mask = 0x40},
    {"_io.FileIO", .until = 314, .fields = {DATA(24)}, .descriptor = 16, .owner_mask = 0x40},
    {"_io.FileIO", .fields = {DATA(24)}, .descriptor = 16, .owner_mask = 0x80},
    {"_socket.socket select.epoll", .descriptor = 16},
};
/* clang-format on */

static bool lists(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at, name)); at += length)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

const struct cpython_known_type *cpython_find_known_type(unsigned version, const char *name, uint64_t flags)
{
    /* A class statement gives a name without a module, and anyone may call a class `frame`. */
    if (strchr(name, ' ') || ((flags & CPYTHON_FLAG_HEAP_TYPE) && !strchr(name, '.')))
        return NULL;
    for (size_t i = 0; i < sizeof known_types / sizeof *known_types; i++) {
        const struct cpython_known_type *row = &known_types[i];
        if (version >= row->since && (!row->until || version <= row->until) && lists(row->names, name))
            return row;
    }
    return NULL;
}
