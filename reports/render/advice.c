#include "reports/render/advice.h"

static const char *const advice[CAUSE_COUNT] = {
    [CAUSE_HEAP_HOLES] =
        "Small blocks that live on have landed between large ones that do not, so the holes cannot be used "
        "again. Preallocate what is kept, or use another allocator: mleak run --allocator jemalloc -- CMD",
    [CAUSE_ALLOCATOR_RETENTION] =
        "Preallocate what is kept, or make the allocator return memory sooner: MALLOC_CONF=dirty_decay_ms:0 "
        "for jemalloc, TCMALLOC_RELEASE_RATE=10 for tcmalloc.",
    [CAUSE_POOL_FRAGMENTATION] = "The pool keeps taking segments because new requests do not fit its free "
                                 "blocks, as happens when shapes keep changing. Pad them to a few sizes; for "
                                 "PyTorch, try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
    [CAUSE_COPY_ON_WRITE] = "A forked process gets its own copy of each page that it writes to, and Python "
                            "writes to an object even to read it. Keep large shared data in NumPy arrays, "
                            "tensors or Arrow tables, not in lists and dicts of objects.",
    [CAUSE_UNSEEN_MALLOC] = "It comes from malloc by a route that mleak cannot see, such as a library loaded "
                            "with RTLD_DEEPBIND, or it is too thinly spread to sample. Try MLEAK_EXACT=1.",
    [CAUSE_UNKNOWN_SOURCE] =
        "It comes from neither malloc nor mmap: suspect a statically linked allocator, a device driver, or "
        "stacks that keep getting deeper. Compare /proc/PID/smaps at two moments to see which region grows.",
    [CAUSE_PRIVATE_POOL] = "The library manages this memory itself, so its blocks cannot be seen. Make it "
                           "use malloc, if it has a setting for that, and run again.",
    [CAUSE_OBJECTS_IN_PRIVATE_POOL] = "The pool's own blocks cannot be seen. The library's objects hold "
                                      "them, and more and more of those are kept.",
    [CAUSE_OWN_ALLOCATOR] =
        "The job filled this memory by itself, without malloc or mmap, as a bump allocator does. Make that "
        "allocator use malloc, or annotate it with mleak.h, and run again.",
    [CAUSE_AUTOGRAD_GRAPH] =
        "A tensor that requires a gradient keeps its whole graph. Keep its .item() or .detach() instead.",
    [CAUSE_STORED_EXCEPTION] =
        "An exception keeps its traceback, and with it the variables of every function that it passed "
        "through. Keep str(error) or traceback.format_exc() instead.",
    [CAUSE_CACHED_FUNCTION] =
        "A cached function keeps every result and every argument, and on a method that includes self. Give "
        "lru_cache a maxsize, or keep the result in the object, as cached_property does.",
    [CAUSE_LOGGING_HANDLERS] = "A logger lives as long as the process, and so do its handlers. Add a handler "
                               "once, or call removeHandler() and close() when you are done with it.",
    [CAUSE_GC_CYCLE] =
        "gc.collect() would free it, but Python's collector is off or runs too seldom, as it counts objects "
        "and not bytes. Break the cycle, with weakref for example, or call gc.collect() now and then.",
    [CAUSE_NATIVE_CYCLE] = "Python's collector cannot see such a cycle, so gc.collect() would not free it. "
                           "Break it yourself, or make one of its links weak.",
    [CAUSE_REFCOUNT] = "Native code took a reference and never gave it back. Look for a missing Py_DECREF in "
                       "the extension that makes or is given these objects.",
    [CAUSE_SMALL_LOSS] =
        "It was not seen to grow, and only installed code is on its stacks. --max-growth 1MiB "
        "excuses it, and lists all that it excuses.",
};

static const char *const routes[CAUSE_COUNT] = {
    [CAUSE_AUTOGRAD_GRAPH] = "an autograd graph", [CAUSE_STORED_EXCEPTION] = "an exception's traceback"};

const char *route_of(enum cause cause)
{
    return routes[cause];
}

const char *advice_for(enum cause cause)
{
    return advice[cause];
}
