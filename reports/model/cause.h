#ifndef MLEAK_MODEL_CAUSE_H
#define MLEAK_MODEL_CAUSE_H

/* A known mechanism behind a finding. render/advice.c has the words for each. */
enum cause {
    CAUSE_NONE,
    CAUSE_HEAP_HOLES,          /* long-lived blocks keep freed memory from being used again */
    CAUSE_ALLOCATOR_RETENTION, /* the allocator is slow to give back what was freed */
    CAUSE_POOL_FRAGMENTATION,  /* a pool reserves more and more beyond its live blocks */
    CAUSE_COPY_ON_WRITE,
    CAUSE_UNSEEN_MALLOC,           /* the heap grows, and no site does */
    CAUSE_UNKNOWN_SOURCE,          /* neither malloc nor mmap */
    CAUSE_PRIVATE_POOL,            /* a library's own pool fills up */
    CAUSE_OBJECTS_IN_PRIVATE_POOL, /* the same, while one line keeps the library's objects */
    CAUSE_OWN_ALLOCATOR,           /* the job filled memory while it called no hook */
    CAUSE_COUNT
};

#endif
