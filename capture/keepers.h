/* The file in which the reader of snapshots leaves its answers, beside the capture and with the same stem. It
 * is JSON, which docs/capture-format.md specifies. */
#ifndef MLEAK_CAPTURE_KEEPERS_H
#define MLEAK_CAPTURE_KEEPERS_H

#define MLEAK_KEEPERS_SUFFIX ".keepers"
#define MLEAK_KEEPERS_FORMAT "mleak-keepers"
#define MLEAK_KEEPERS_VERSION 1

/* X(id, JSON name): how a step of a path is reached from the one before it. */
#define MLEAK_VIAS(X)                                                                   \
    X(GLOBAL, "global")       /* its scope is the module */                             \
    X(LOCAL, "local")         /* its scope is the function, or the generator */         \
    X(TEMPORARY, "temporary") /* has a scope and no name, like a for loop's iterator */ \
    X(STATIC, "static")       /* its scope is the file's name */                        \
    X(STACK, "stack")         /* a native thread's stack or its own storage */          \
    X(ATTRIBUTE, "attribute")                                                           \
    X(CLOSURE, "closure") /* its scope is the function */                               \
    X(DEFAULT, "default") /* an argument's default value; likewise */                   \
    X(KEY, "key")         /* its name, if it has one, is the user's data */             \
    X(INDEX, "index")                                                                   \
    X(ITEM, "item")       /* any one of a container's many */                           \
    X(POINTER, "pointer") /* has no name */

enum mleak_via {
#define X(id, name) MLEAK_VIA_##id,
    MLEAK_VIAS(X)
#undef X
        MLEAK_VIA_COUNT
};

/* X(id, JSON name): why a snapshot found no keeper for some blocks. */
#define MLEAK_UNKEPT(X)                                                                    \
    X(GC_CYCLE, "gc_cycle")           /* garbage that gc.collect() would free */           \
    X(NATIVE_CYCLE, "native_cycle")   /* a cycle that the collector cannot see */          \
    X(REFCOUNT, "refcount")           /* an object counts references that nothing holds */ \
    X(UNREFERENCED, "unreferenced")   /* no object or variable leads to it */              \
    X(SCATTERED, "scattered")         /* no one keeper has much of it */                   \
    X(WEAK_EVIDENCE, "weak_evidence") /* only pointers that may be stale lead to it */     \
    X(TOO_LARGE, "too_large")         /* the reader's time or memory ran out */            \
    X(ALLOCATOR, "allocator")         /* the blocks of its malloc cannot be told apart */

enum mleak_unkept {
#define X(id, name) MLEAK_UNKEPT_##id,
    MLEAK_UNKEPT(X)
#undef X
        MLEAK_UNKEPT_COUNT
};

#endif
