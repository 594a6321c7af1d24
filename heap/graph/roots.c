#include "heap/graph/roots.h"

#include "cpython/frames.h"
#include "cpython/roots.h"
#include "cpython/strings.h"
#include "heap/graph/edges.h"
#include "heap/process/maps.h"

enum { WORD = sizeof(uintptr_t), MOST_THREADS = 1 << 14, MOST_FRAMES = 1 << 12, STACK_IN_USE = 64 << 10 };

static void add_root(struct graph *graph, enum node_kind kind, uintptr_t address, GArray *roots)
{
    uint32_t number = graph_add(graph, (struct edge){.target = address, .kind = (uint8_t)kind});
    if (roots)
        g_array_append_val(roots, number);
}

static bool is_users_file(const struct job *job, uintptr_t name)
{
    char path[1024];
    return owner_of_file(cpython_read_string(&job->python, name, path, sizeof path), &job->facts.own) >=
           OWNER_STARTED;
}

struct module_search {
    struct graph *graph;
    GArray *main, *users, *libraries;
    uintptr_t file;
};

static bool find_file(const struct cpython_reference *reference, void *context)
{
    struct module_search *search = context;
    struct job *job = search->graph->job;
    char name[16] = "";
    cpython_reference_name(&job->python, reference, name, sizeof name);
    const struct cpython_type *type =
        strcmp(name, "__file__") == 0 ? job_type_of(job, reference->target) : NULL;
    if (type && strcmp(type->name, "str") == 0)
        search->file = reference->target;
    return !type && graph_goes_on(search->graph);
}

static bool add_module(const struct cpython_reference *reference, void *context)
{
    struct module_search *search = context;
    struct graph *graph = search->graph;
    struct job *job = graph->job;
    uintptr_t module = reference->target;
    const struct cpython_type *type = reference->via == CPYTHON_VIA_VALUE ? job_type_of(job, module) : NULL;
    if (!type || type->kind != CPYTHON_MODULE || graph_find(graph, module))
        return graph_goes_on(graph);
    char name[CPYTHON_NAME_SIZE];
    search->file = 0;
    cpython_visit_references(&job->python, module, type, 1, find_file, search);
    bool is_main = strcmp(cpython_scope_name(&job->python, module, type, name, sizeof name), "__main__") == 0;
    add_root(graph, NODE_OBJECT, module,
             is_main                                            ? search->main
             : search->file && is_users_file(job, search->file) ? search->users
                                                                : search->libraries);
    /* Its globals are to be named as such, and not as the items of a dict that something refers to. */
    uintptr_t globals = cpython_namespace(&job->python, module, type);
    if (globals && !graph_find(graph, globals))
        add_root(graph, NODE_DATA, globals, NULL);
    return graph_goes_on(graph);
}

static void add_frames(struct graph *graph, uintptr_t thread, GArray *users, GArray *libraries)
{
    const struct cpython *python = &graph->job->python;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uintptr_t));
    struct cpython_cursor cursor = cpython_innermost_frame(python, thread);
    for (; cursor.frame && frames->len < MOST_FRAMES && graph_goes_on(graph);
         cpython_next_frame(python, &cursor))
        g_array_append_val(frames, cursor.frame);
    for (guint i = frames->len; i--;) {
        uintptr_t frame = g_array_index(frames, uintptr_t, i), code = cpython_frame_code(python, frame);
        if (!cpython_is_entry_mark(python, frame) && cpython_is_code(python, code))
            add_root(graph, NODE_FRAME, frame,
                     is_users_file(graph->job, CPYTHON_POINTER(python, code, code.file)) ? users : libraries);
    }
}

void roots_of_python(struct graph *graph, GArray *users, GArray *libraries)
{
    struct job *job = graph->job;
    if (!job->facts.interpreter)
        return;
    g_autoptr(GArray) modules = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uintptr_t all = cpython_modules(&job->python, job->facts.interpreter);
    const struct cpython_type *type = job_type_of(job, all);
    if (type)
        cpython_visit_references(&job->python, all, type, 1, add_module,
                                 &(struct module_search){graph, users, modules, libraries, 0});
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(uintptr_t));
    for (uintptr_t thread = cpython_first_thread(&job->python, job->facts.interpreter);
         thread && threads->len < MOST_THREADS; thread = cpython_next_thread(&job->python, thread))
        g_array_append_val(threads, thread);
    for (guint i = threads->len; i--;)
        add_frames(graph, g_array_index(threads, uintptr_t, i), users, libraries);
    g_array_append_vals(users, modules->data, modules->len);
}

static bool is_in_file_of(struct job *job, const struct data_segment *segment, uintptr_t code)
{
    const struct region *region = memory_region_at(job->memory, code);
    return region && strcmp(region->path, segment->path) == 0;
}

/* The interpreter has arrays of freed lists and dicts, and does not clear the slot of one that it uses again.
 */
static bool is_in_free_list(struct job *job, uintptr_t word, struct edge edge)
{
    enum { NEIGHBOURS = 4, FEWEST_ALIKE = 3 };
    if (edge.kind != NODE_OBJECT)
        return false;
    uintptr_t type = cpython_type_of(&job->python, edge.target);
    int alike = 0;
    for (uintptr_t distance = WORD; distance <= (uintptr_t)NEIGHBOURS * WORD; distance += WORD)
        alike += (cpython_type_of(&job->python, memory_word(job->memory, word - distance)) == type) +
                 (cpython_type_of(&job->python, memory_word(job->memory, word + distance)) == type);
    return alike >= FEWEST_ALIKE;
}

/* Only a page that was written can point to a block. CUDA's libraries have hundreds of MiB of kernels among
 * their variables. */
static uintptr_t skip_unwritten(struct job *job, uintptr_t word, uintptr_t end)
{
    return word % SMALLEST_PAGE ? word : memory_next_written(job->memory, word, end);
}

static void add_statics(struct graph *graph, const struct data_segment *segment, bool interpreters,
                        GArray *statics)
{
    struct job *job = graph->job;
    for (uintptr_t word = segment->start; word + WORD <= segment->end && graph_goes_on(graph);
         word = skip_unwritten(job, word + WORD, segment->end)) {
        struct edge edge;
        if (edge_from_word(job, memory_word(job->memory, word), &edge) && !graph_find(graph, edge.target) &&
            !(interpreters && is_in_free_list(job, word, edge))) {
            add_root(graph, NODE_STATIC, word, statics);
            graph_node(graph, graph->nodes->len - 1)->is_interpreters = interpreters;
        }
    }
}

/* An allocator points at blocks that it does not keep. */
static bool is_an_allocators(struct job *job, const struct data_segment *segment)
{
    static const char *const files[] = {"/libcuda.so", "/libc10_cuda.so", "/libmleak_alloc.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (strstr(segment->path, files[i]))
            return true;
    return is_in_file_of(job, segment, job->facts.own_code) ||
           is_in_file_of(job, segment, job->facts.allocator.code);
}

void roots_of_statics(struct graph *graph, bool interpreters, GArray *statics)
{
    struct job *job = graph->job;
    size_t count;
    const struct data_segment *segments = native_data_segments(job->names, &count);
    for (const struct data_segment *segment = segments; segment < segments + count; segment++)
        if (is_in_file_of(job, segment, job->facts.python_code) == interpreters &&
            !is_an_allocators(job, segment))
            add_statics(graph, segment, interpreters, statics);
}

/* Only one thread's stack pointer is known. Of the others, the top is read, where the long-lived variables
 * are. */
static void add_stack(struct graph *graph, const struct region *region, GArray *stacks)
{
    uintptr_t known = graph->job->facts.stack_pointer / WORD * WORD;
    if (region)
        add_root(graph, NODE_STACK,
                 known - region->start < region->end - region->start
                     ? known
                     : region->end - MIN(region->end - region->start, STACK_IN_USE),
                 stacks);
}

void roots_of_stacks(struct graph *graph, GArray *stacks)
{
    struct job *job = graph->job;
    const GArray *pointers = job->facts.stack_pointers;
    if (pointers && pointers->len) {
        for (guint i = 0; i < pointers->len; i++)
            add_root(graph, NODE_STACK, g_array_index(pointers, uintptr_t, i) / WORD * WORD, stacks);
        return;
    }
    size_t count;
    const struct region *regions = memory_regions(job->memory, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(regions[i].path, "[stack]") == 0)
            add_stack(graph, &regions[i], stacks);
    /* A pthread_t points to the top of its thread's stack. */
    for (size_t i = job->address_seed_count; i < job->seed_count; i++)
        if (job->origins[job->seeds[i].origin].kind == HANDLE_THREAD)
            add_stack(graph, memory_region_at(job->memory, job->seeds[i].handle), stacks);
}

void roots_join_statics(struct graph *graph)
{
    struct job *job = graph->job;
    bool *leads_to_seed = graph_ways_to_growth(graph);
    struct variable variable = {0};
    for (uint32_t number = 1, first = 0; number < graph->nodes->len; number++) {
        struct node *node = graph_node(graph, number);
        if (node->kind != NODE_STATIC || !leads_to_seed[number])
            continue;
        if (node->address - variable.start < variable.end - variable.start)
            node->parent = first;
        else if (native_variable_at(job->names, node->address, &variable))
            first = number;
    }
    g_free(leads_to_seed);
}
