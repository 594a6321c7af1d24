#ifndef MLEAK_MODEL_CAUSE_H
#define MLEAK_MODEL_CAUSE_H

/* X(id, JSON name): a known mechanism behind a finding. render/advice.c has the words for each.
 * Those that differ only in their cure have one name. */
#define CAUSES(X)                                                                                        \
    X(HEAP_HOLES, "heap_holes") /* long-lived blocks keep freed memory from being used again */          \
    X(ALLOCATOR_RETENTION, "allocator_retention") /* it is slow to give back what was freed */           \
    X(POOL_FRAGMENTATION, "pool_fragmentation")   /* a pool reserves ever more beyond its live blocks */ \
    X(COPY_ON_WRITE, "copy_on_write")                                                                    \
    X(UNSEEN_MALLOC, "unseen_malloc")                     /* the heap grows, and no site does */         \
    X(UNKNOWN_SOURCE, "unknown_source")                   /* neither malloc nor mmap */                  \
    X(PRIVATE_POOL, "private_pool")                       /* a library's own pool fills up */            \
    X(OBJECTS_IN_PRIVATE_POOL, "objects_in_private_pool") /* the same, while its objects are kept */     \
    X(OWN_ALLOCATOR, "own_allocator") /* the job filled memory while it called no hook */                \
    X(AUTOGRAD_GRAPH, "autograd_graph")                                                                  \
    X(STORED_EXCEPTION, "stored_exception")                                                              \
    X(CACHED_FUNCTION, "cached_function")                                                                \
    X(LOGGING_HANDLERS, "logging_handlers")                                                              \
    X(CACHED_METHOD, "cached_function")                                                                  \
    X(ARROW_POOL, "private_pool")                                                                        \
    X(OBJECTS_IN_ARROW_POOL, "objects_in_private_pool")                                                  \
    X(ONNX_ARENA, "onnx_arena")                                                                          \
    X(VIEW_OF_BASE, "view_of_base")                                                                      \
    X(JAX_RECOMPILATION, "jax_recompilation")                                                            \
    X(TF_RETRACING, "tf_retracing")                                                                      \
    X(TORCH_RECOMPILATION, "torch_recompilation")                                                        \
    X(METRIC_STATE, "metric_state")                                                                      \
    X(OUTPUT_HISTORY, "output_history")                                                                  \
    X(UNCLOSED_FIGURES, "unclosed_figures")                                                              \
    X(UNCLOSED_POOLS, "unclosed_pools")                                                                  \
    X(PENDING_TASKS, "pending_tasks")                                                                    \
    X(LOADER_BATCHES, "loader_batches")                                                                  \
    X(GFILE_CACHE, "gfile_cache")                                                                        \
    X(GC_CYCLE, "gc_cycle")                                                                              \
    X(NATIVE_CYCLE, "native_cycle")                                                                      \
    X(REFCOUNT, "refcount")                                                                              \
    X(SMALL_LOSS, "small_loss") /* a few lost bytes in a program that came with the system */

enum cause {
    CAUSE_NONE,
#define X(id, name) CAUSE_##id,
    CAUSES(X)
#undef X
        CAUSE_COUNT
};

#endif
