#include "reports/render/advice.h"

#define SHOW_ARROWS_BLOCKS "Run again with ARROW_DEFAULT_MEMORY_POOL=system to see what keeps them."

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
    [CAUSE_CACHED_METHOD] =
        "lru_cache on a method belongs to the class and has self in its keys, so it keeps the objects that "
        "it was called on. Keep the result in the object, as cached_property does, or give lru_cache a "
        "small maxsize.",
    [CAUSE_ARROW_POOL] =
        "Arrow manages this memory itself, so its blocks cannot be seen. " SHOW_ARROWS_BLOCKS,
    [CAUSE_OBJECTS_IN_ARROW_POOL] =
        "More and more of Arrow's objects are kept, and they hold blocks of its own "
        "pool, which cannot be seen. " SHOW_ARROWS_BLOCKS,
    [CAUSE_ONNX_ARENA] =
        "This is ONNX Runtime's arena, which grows when outputs are kept or inputs get larger, and whose "
        "blocks cannot be seen. Set enable_cpu_mem_arena = False in the session's SessionOptions, and run "
        "again to see what keeps them.",
    [CAUSE_VIEW_OF_BASE] =
        "What is kept are slices, and a slice is a view that keeps all of the array it was cut from. Keep a "
        "copy instead: .copy() for NumPy and pandas, .clone() for PyTorch, .take(rows) for Arrow. Small "
        "copies can fragment the heap, so if you can, write them into one array that is made beforehand.",
    [CAUSE_JAX_RECOMPILATION] =
        "JAX is compiling again and again, as it does for each new shape, static argument or function "
        "object, and it keeps what it compiles. Pad inputs to a few shapes, pass values that change as "
        "arrays, and call jax.jit once, outside the loop. JAX_EXPLAIN_CACHE_MISSES=1 tells what changed.",
    [CAUSE_TF_RETRACING] =
        "A tf.function is retracing: it compiles and keeps another graph for each new shape, Python "
        "argument or function object. Pass tensors in place of Python values, give it an input_signature "
        "with None for the sizes that vary, and make it once, outside the loop.",
    [CAUSE_TORCH_RECOMPILATION] =
        "torch.compile is recompiling, as it does for each new shape, Python argument or model, and it "
        "keeps what it compiles. Give it dynamic=True or pad inputs to a few shapes, pass values that "
        "change as tensors, and compile once, outside the loop. TORCH_LOGS=recompiles tells what changed.",
    [CAUSE_METRIC_STATE] =
        "This metric keeps every batch that it is given until it is reset. Call its reset() at the end of "
        "each epoch.",
    [CAUSE_OUTPUT_HISTORY] =
        "IPython's output history keeps the value of each cell's last expression, in Out and in _1, _2 and "
        "so on. End such cells with a semicolon or with display(value). %reset -f out frees what is there.",
    [CAUSE_UNCLOSED_FIGURES] =
        "pyplot keeps every figure until it is closed. Call plt.close(figure) when you have saved or shown "
        "it, and do not keep it yourself.",
    [CAUSE_UNCLOSED_POOLS] =
        "Pools of workers are made again and again, and each has its threads and pipes until it is closed. "
        "Make one pool and reuse it, or make each in a `with` statement and do not keep it.",
    [CAUSE_PENDING_TASKS] =
        "These asyncio tasks are still waiting, and each keeps its variables. Call cancel() on a task whose "
        "result you no longer need; asyncio.wait() does not do that for those that it leaves pending.",
    [CAUSE_LOADER_BATCHES] =
        "A tensor from a DataLoader's worker, or from any other process, lives in shared memory and holds a "
        "mapping and usually a descriptor for as long as it is kept. Keep its .clone() instead.",
    [CAUSE_GFILE_CACHE] =
        "This is the block cache beneath tf.gfile, which in TensorFlow 1.13 keeps a whole block for each "
        "remote file, however small. mleak's gfile has the same functions and no such cache: `from mleak "
        "import gfile`, from Python 3.9 on. On an older one, set GCS_READ_CACHE_MAX_SIZE_MB=0.",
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

static const char *const routes[CAUSE_COUNT] = {[CAUSE_AUTOGRAD_GRAPH] = "an autograd graph",
                                                [CAUSE_STORED_EXCEPTION] = "an exception's traceback",
                                                [CAUSE_VIEW_OF_BASE] = "views of larger arrays",
                                                [CAUSE_PENDING_TASKS] = "waiting tasks"};

const char *route_of(enum cause cause)
{
    return routes[cause];
}

const char *advice_for(enum cause cause)
{
    return advice[cause];
}
