#include "shim/gauges/allocator.h"

#include "shim/base/symbols.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdlib.h>

/* struct mallinfo2, which headers before glibc 2.33 lack. */
struct glibc_statistics {
    size_t unused[4], mapped, unused_too[2], in_use, free, trimmable;
};

/* struct mallinfo. */
struct short_statistics {
    uint32_t unused[4], mapped, unused_too[2], in_use, free, trimmable;
};

static struct {
    enum mleak_allocator kind;
    uintptr_t code, code_start, code_end, cache_mark;
    struct glibc_statistics (*mallinfo2)(void);
    struct short_statistics (*mallinfo)(void);
    int (*mallctl)(const char *, void *, size_t *, void *, size_t);
    int (*tcmalloc_property)(const char *, size_t *);
} allocator;

static int find_code(struct dl_phdr_info *module, size_t size, void *address)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)address - start < segment->p_memsz) {
            allocator.code_start = start;
            allocator.code_end = start + segment->p_memsz;
        }
    }
    return allocator.code_start != 0;
}

static uintptr_t learn_cache_mark(void)
{
    __typeof__(&calloc) real_calloc = (__typeof__(real_calloc))find_symbol(RTLD_NEXT, "calloc");
    __typeof__(&free) real_free = (__typeof__(real_free))find_symbol(RTLD_NEXT, "free");
    volatile uintptr_t *chunk = real_calloc(2, sizeof *chunk);
    if (!chunk)
        return 0;
    real_free((void *)chunk);
    return chunk[1];
}

void allocator_identify(void)
{
    void *malloc_code = find_symbol(RTLD_NEXT, "malloc"), *mallctl = find_symbol(RTLD_NEXT, "mallctl"),
         *property = find_symbol(RTLD_NEXT, "MallocExtension_GetNumericProperty");
    allocator.code = (uintptr_t)malloc_code;
    if (in_same_module(malloc_code, gnu_get_libc_version())) {
        allocator.kind = MLEAK_GLIBC;
        allocator.mallinfo2 = (__typeof__(allocator.mallinfo2))find_symbol(RTLD_NEXT, "mallinfo2");
        allocator.mallinfo = (__typeof__(allocator.mallinfo))find_symbol(RTLD_NEXT, "mallinfo");
        allocator.cache_mark = learn_cache_mark();
        return;
    }
    dl_iterate_phdr(find_code, malloc_code);
    allocator.kind = in_same_module(malloc_code, mallctl)    ? MLEAK_JEMALLOC
                     : in_same_module(malloc_code, property) ? MLEAK_TCMALLOC
                                                             : MLEAK_OTHER_ALLOCATOR;
    allocator.mallctl = (__typeof__(allocator.mallctl))mallctl;
    allocator.tcmalloc_property = (__typeof__(allocator.tcmalloc_property))property;
}

enum mleak_allocator allocator_kind(void)
{
    return allocator.kind;
}

uintptr_t allocator_code(void)
{
    return allocator.code;
}

bool allocator_contains(const void *code)
{
    return (uintptr_t)code - allocator.code_start < allocator.code_end - allocator.code_start;
}

uintptr_t allocator_cache_mark(void)
{
    return allocator.cache_mark;
}

static struct heap_statistics from_totals(size_t used, size_t held)
{
    return (struct heap_statistics){.known = true, .used = used, .retained = held > used ? held - used : 0};
}

static struct heap_statistics ask_glibc(void)
{
    struct glibc_statistics info = allocator.mallinfo2();
    return from_totals(info.in_use + info.mapped, info.in_use + info.mapped + info.free);
}

/* These figures wrap at 4 GiB, so each is taken to be the value nearest to its last. */
static size_t unwrap(int64_t *last, uint32_t reading)
{
    int64_t value = __atomic_load_n(last, __ATOMIC_RELAXED);
    value += (int32_t)(reading - (uint32_t)value);
    value = value < 0 ? reading : value;
    __atomic_store_n(last, value, __ATOMIC_RELAXED);
    return (size_t)value;
}

static struct heap_statistics ask_old_glibc(void)
{
    static int64_t last_used, last_free;
    struct short_statistics info = allocator.mallinfo();
    size_t used = unwrap(&last_used, info.in_use + info.mapped);
    return from_totals(used, used + unwrap(&last_free, info.free));
}

static struct heap_statistics ask_jemalloc(void)
{
    uint64_t refresh = 1;
    size_t used, resident, size = sizeof used;
    if (allocator.mallctl("epoch", NULL, NULL, &refresh, sizeof refresh) != 0 ||
        allocator.mallctl("stats.allocated", &used, &size, NULL, 0) != 0 ||
        allocator.mallctl("stats.resident", &resident, &size, NULL, 0) != 0)
        return (struct heap_statistics){0};
    return from_totals(used, resident);
}

static struct heap_statistics ask_tcmalloc(void)
{
    size_t used, size, returned;
    if (!allocator.tcmalloc_property("generic.current_allocated_bytes", &used) ||
        !allocator.tcmalloc_property("generic.heap_size", &size) ||
        !allocator.tcmalloc_property("tcmalloc.pageheap_unmapped_bytes", &returned))
        return (struct heap_statistics){0};
    return from_totals(used, size - returned);
}

struct heap_statistics heap_statistics(void)
{
    return allocator.kind == MLEAK_JEMALLOC   ? ask_jemalloc()
           : allocator.kind == MLEAK_TCMALLOC ? ask_tcmalloc()
           : allocator.mallinfo2              ? ask_glibc()
           : allocator.mallinfo               ? ask_old_glibc()
                                              : (struct heap_statistics){0};
}
