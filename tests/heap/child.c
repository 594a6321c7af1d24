#include "tests/heap/child.h"

#include "heap/process/maps.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static GArray *list_named(struct child *child, const char *name)
{
    GArray *list = g_hash_table_lookup(child->lists, name);
    if (!list) {
        list = g_array_new(false, false, sizeof(struct block));
        g_hash_table_insert(child->lists, g_strdup(name), list);
    }
    return list;
}

static void read_lists(struct child *child, int output)
{
    FILE *lines = fdopen(output, "r");
    char name[32] = "";
    struct block block;
    while (strcmp(name, "ready") != 0) {
        assert_int_equal(fscanf(lines, "%31s %zx %zx", name, &block.start, &block.size), 3);
        g_array_append_val(list_named(child, name), block);
    }
    fclose(lines);
}

struct child *child_start(const char *const *arguments, const char *const *settings)
{
    if (IS_EMULATED) {
        print_message("An emulated program cannot start another.\n");
        skip();
    }
    struct child *child = g_new0(struct child, 1);
    child->lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    int output;
    assert_true(g_spawn_async_with_pipes(NULL, (char **)arguments, (char **)settings,
                                         G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child->pid, &child->input,
                                         &output, NULL, NULL));
    read_lists(child, output);
    g_autofree char *maps = g_strdup_printf("/proc/%d/maps", child->pid);
    g_autofree char *mem = g_strdup_printf("/proc/%d/mem", child->pid);
    assert_true(g_file_get_contents(maps, &child->maps, NULL, NULL));
    child->fd = open(mem, O_RDONLY | O_CLOEXEC);
    child_drop_cache(child);
    if (child->fd < 0) {
        child_end(child);
        print_message("This system does not let a process read its child's memory.\n");
        skip();
        return NULL;
    }
    return child;
}

void child_end(struct child *child)
{
    close(child->input);
    waitpid(child->pid, NULL, 0);
    memory_close(child->memory);
    close(child->fd);
    g_hash_table_unref(child->lists);
    g_free(child->maps);
    g_free(child);
}

struct child *child_start_allocating(const char *library, const char *setting, const char *argument)
{
    char preload[PATH_MAX];
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", library ? library : "");
    struct child *child = child_start((const char *[]){BUILT_PROGRAMS "/heap_allocates", argument, NULL},
                                      (const char *[]){preload, setting, NULL});
    if (library && !list_named(child, "preloaded")->len) {
        child_end(child);
        print_message("%s is not installed.\n", library);
        skip();
        return NULL;
    }
    return child;
}

struct child *child_start_python(const char *version)
{
    char folder[PATH_MAX / 2], path[PATH_MAX];
    if (g_getenv("MLEAK_TEST_CACHE"))
        snprintf(folder, sizeof folder, "%s/python%s", g_getenv("MLEAK_TEST_CACHE"), version);
    else
        snprintf(folder, sizeof folder, "%s/mleak-tests/python%s", g_get_user_cache_dir(), version);
    snprintf(path, sizeof path, "%s/.made", folder);
    if (access(path, F_OK) != 0) {
        print_message("scripts/test has not installed Python %s.\n", version);
        skip();
    }
    snprintf(path, sizeof path, "%s/bin/python", folder);
    return child_start((const char *[]){path, SOURCE_PROGRAMS "/pools.py", NULL}, (const char *[]){NULL});
}

const struct block *child_list(struct child *child, const char *name, size_t *count)
{
    GArray *list = list_named(child, name);
    *count = list->len;
    return (const struct block *)list->data;
}

struct block child_item(struct child *child, const char *name)
{
    GArray *list = list_named(child, name);
    return list->len ? g_array_index(list, struct block, 0) : (struct block){0};
}

struct blocks *child_blocks(struct child *child, enum malloc_kind kind, size_t step)
{
    GArray *used = list_named(child, "used");
    g_autoptr(GArray) examples = g_array_new(false, false, sizeof(uintptr_t));
    for (size_t i = 0; step && i < used->len; i += step)
        g_array_append_val(examples, g_array_index(used, struct block, i).start);
    struct allocator_hints hints = {.kind = kind,
                                    .code = child_item(child, "libc").start |
                                            child_item(child, "preloaded").start,
                                    .examples = (const uintptr_t *)examples->data,
                                    .example_count = examples->len,
                                    .python_version = (unsigned)child_item(child, "version").start};
    return blocks_open(child->memory, &hints);
}

void child_copy(struct child *child)
{
    /* Unlike a file on a disk, it can have offsets as large as addresses. */
    int copy = memfd_create("copy", MFD_CLOEXEC);
    size_t count;
    const struct region *regions = memory_regions(child->memory, &count);
    struct block reserved = child_item(child, "reserved");
    static const char zeros[SMALLEST_PAGE];
    char page[SMALLEST_PAGE];
    for (const struct region *region = regions; region < regions + count; region++) {
        assert_int_equal(ftruncate(copy, (off_t)region->end), 0);
        for (uintptr_t at = region->start; at < region->end; at += sizeof page)
            if (at - reserved.start >= reserved.size && memory_read(child->memory, at, page, sizeof page) &&
                memcmp(page, zeros, sizeof page) != 0)
                assert_int_equal(pwrite(copy, page, sizeof page, (off_t)at), sizeof page);
    }
    close(child->fd);
    child->fd = copy;
    child_drop_cache(child);
}

void child_write(struct child *child, uintptr_t address, uintptr_t word)
{
    assert_int_equal(pwrite(child->fd, &word, sizeof word, (off_t)address), sizeof word);
}

void child_drop_cache(struct child *child)
{
    memory_close(child->memory);
    child->memory = memory_open(child->fd, child->maps);
}

void assert_all_found(struct blocks *blocks, struct child *child, const char *name)
{
    size_t count;
    const struct block *list = child_list(child, name, &count);
    assert_true(count > 0);
    for (const struct block *expected = list; expected < list + count; expected++)
        for (size_t half = 0; half <= 2; half++) {
            struct block found = {0};
            blocks_find(blocks, expected->start + (expected->size - 1) * half / 2, &found);
            if (found.start != expected->start || found.size != expected->size)
                fail_msg("%zu bytes at %zx were found as %zu at %zx", expected->size, expected->start,
                         found.size, found.start);
        }
}

struct tour {
    struct blocks *blocks;
    GArray *visited;
};

static bool note_visit(struct block block, void *context)
{
    struct tour *tour = context;
    struct block found = {0};
    if (!blocks_find(tour->blocks, block.start, &found))
        fail_msg("%zu bytes at %zx were visited, but not found", block.size, block.start);
    assert_memory_equal(&found, &block, sizeof block);
    assert_true(ranges_add(tour->visited, &(struct range){block.start, block.start + block.size}));
    return true;
}

void assert_all_visited(struct blocks *blocks, struct child *child, const char *name)
{
    g_autoptr(GArray) visited = g_array_new(false, false, sizeof(struct range));
    blocks_visit(blocks, note_visit, &(struct tour){blocks, visited});
    size_t count;
    const struct block *list = child_list(child, name, &count);
    assert_true(count > 0);
    for (size_t i = 0; i < count; i++)
        if (!ranges_at(visited, list[i].start))
            fail_msg("%zu bytes at %zx were not visited", list[i].size, list[i].start);
}

size_t count_found(struct blocks *blocks, struct child *child, const char *name)
{
    size_t count, found = 0;
    const struct block *list = child_list(child, name, &count);
    assert_true(count > 0);
    struct block block;
    for (size_t i = 0; i < count; i++)
        found += blocks_find(blocks, list[i].start, &block);
    return found;
}
