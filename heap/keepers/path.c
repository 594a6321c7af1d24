#include "heap/keepers/path.h"

#include "cpython/frames.h"
#include "cpython/strings.h"
#include "heap/graph/edges.h"

/* A key is the user's data, and only its beginning is saved. */
enum { KEY_SIZE = 33, MOST_STEPS_BEYOND = 12, MOST_STEPS = 64 };

struct tracer {
    const struct branches *branches;
    struct job *job;
    GStringChunk *strings;
};

static const char *keep(GStringChunk *strings, const char *text)
{
    g_autofree char *valid = text && text[0] ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? g_string_chunk_insert_const(strings, valid) : NULL;
}

const char *type_name_of(struct job *job, const struct node *node, GStringChunk *strings)
{
    const struct cpython_type *type = node->kind == NODE_OBJECT ? job_type_of(job, node->address) : NULL;
    if (node->kind == NODE_NATIVE)
        return keep(strings, native_class_of(job->names, memory_word(job->memory, node->address)));
    return type ? keep(strings, type->name) : NULL;
}

static const char *scope_of(const struct tracer *tracer, uint32_t branch)
{
    const struct cpython *python = &tracer->job->python;
    const struct node *node = branch_node(tracer->branches, branch);
    const struct cpython_type *type = branch_type(tracer->branches, branch);
    char name[CPYTHON_NAME_SIZE] = "";
    if (node->kind == NODE_FRAME)
        cpython_read_string(python,
                            CPYTHON_POINTER(python, cpython_frame_code(python, node->address), code.name),
                            name, sizeof name);
    else if (type)
        cpython_scope_name(python, node->address, type, name, sizeof name);
    return keep(tracer->strings, name);
}

static void name_reference(const struct tracer *tracer, uint32_t branch, struct heap_step *step)
{
    static const enum mleak_via vias[] = {[CPYTHON_VIA_ATTRIBUTE] = MLEAK_VIA_ATTRIBUTE,
                                          [CPYTHON_VIA_GLOBAL] = MLEAK_VIA_GLOBAL,
                                          [CPYTHON_VIA_LOCAL] = MLEAK_VIA_LOCAL,
                                          [CPYTHON_VIA_CLOSURE] = MLEAK_VIA_CLOSURE,
                                          [CPYTHON_VIA_DEFAULT] = MLEAK_VIA_DEFAULT,
                                          [CPYTHON_VIA_VALUE] = MLEAK_VIA_KEY,
                                          [CPYTHON_VIA_KEY] = MLEAK_VIA_ITEM,
                                          [CPYTHON_VIA_INDEX] = MLEAK_VIA_INDEX,
                                          [CPYTHON_VIA_INTERNAL] = MLEAK_VIA_POINTER,
                                          [CPYTHON_VIA_TEMPORARY] = MLEAK_VIA_TEMPORARY};
    const struct branches *branches = tracer->branches;
    uint32_t parent = branch_at(branches, branch)->parent;
    struct cpython_reference found = edge_reference(branches->graph, branch_at(branches, parent)->node,
                                                    branch_node(branches, branch)->address);
    if (found.via >= G_N_ELEMENTS(vias))
        return;
    step->via = vias[found.via];
    if (step->via == MLEAK_VIA_POINTER || step->via == MLEAK_VIA_ITEM)
        return;
    char name[CPYTHON_NAME_SIZE] = "";
    enum cpython_name form = cpython_reference_name(&tracer->job->python, &found, name,
                                                    step->via == MLEAK_VIA_KEY ? KEY_SIZE : sizeof name);
    step->name = form == CPYTHON_NO_NAME ? NULL : keep(tracer->strings, name);
    step->name_is_number = form == CPYTHON_NAME_NUMBER;
    if (step->via != MLEAK_VIA_ATTRIBUTE && step->via != MLEAK_VIA_KEY && step->via != MLEAK_VIA_INDEX)
        step->scope = scope_of(tracer, parent);
}

static struct heap_step static_step(const struct tracer *tracer, uintptr_t address)
{
    struct variable variable = {0};
    if (!native_variable_at(tracer->job->names, address, &variable))
        variable = (struct variable){0};
    size_t count;
    const struct data_segment *segment = native_data_segments(tracer->job->names, &count),
                              *end = segment + count;
    while (segment < end && address - segment->start >= segment->end - segment->start)
        segment++;
    g_autofree char *file = segment < end ? g_path_get_basename(segment->path) : NULL;
    return (struct heap_step){MLEAK_VIA_STATIC, keep(tracer->strings, variable.name),
                              keep(tracer->strings, file), keep(tracer->strings, variable.type),
                              .repeats = 1};
}

static bool is_beneath_thread_local(const struct branches *branches, uint32_t branch, int levels)
{
    while (levels--)
        branch = branch_at(branches, branch)->parent;
    const struct cpython_type *type = branch_type(branches, branch);
    return type && type->kind == CPYTHON_THREAD_LOCAL;
}

/* Returns false if the branch makes no step of its own. */
static bool add_step(const struct tracer *tracer, uint32_t branch, GArray *path)
{
    const struct branches *branches = tracer->branches;
    const struct node *node = branch_node(branches, branch);
    uint32_t parent = branch_at(branches, branch)->parent;
    const struct cpython_type *parents_type = branch_type(branches, parent);
    struct heap_step step = {MLEAK_VIA_POINTER, .type = type_name_of(tracer->job, node, tracer->strings),
                             .repeats = 1};
    if (!parent && node->kind == NODE_STATIC) {
        step = static_step(tracer, node->address);
    } else if (node->kind == NODE_STACK) {
        step.via = MLEAK_VIA_STACK;
    } else if (!parent || node->kind == NODE_STATIC) { /* a module or a frame is only a scope */
        return false;
    } else if (parents_type && parents_type->kind == CPYTHON_CELL && path->len) { /* users do not see cells */
        g_array_index(path, struct heap_step, path->len - 1).type = step.type;
        return true;
    } else if (parents_type || branch_node(branches, parent)->kind == NODE_FRAME) {
        name_reference(tracer, branch, &step);
        bool is_thread_dict = is_beneath_thread_local(branches, branch, 2) && step.via == MLEAK_VIA_KEY;
        if (is_thread_dict || (is_beneath_thread_local(branches, branch, 1) && step.via == MLEAK_VIA_POINTER))
            return false;
        if (is_beneath_thread_local(branches, branch, 3) && step.via == MLEAK_VIA_KEY)
            step.via = MLEAK_VIA_ATTRIBUTE;
    }
    g_array_append_val(path, step);
    return true;
}

static struct heap_step *last_step(GArray *path)
{
    return &g_array_index(path, struct heap_step, path->len - 1);
}

static void fold_chain(const struct tracer *tracer, uint32_t first, size_t links, struct heap_keeper *keeper)
{
    const struct branches *branches = tracer->branches;
    if (keeper->path->len == keeper->named) {
        struct heap_step step = {MLEAK_VIA_POINTER, .type = last_step(keeper->path)->type};
        g_array_append_val(keeper->path, step);
    }
    /* The way down a tree says nothing of its size. */
    size_t nodes = 0;
    bool *is_beneath = g_new0(bool, branches->all->len);
    for (uint32_t at = first; at < branches->all->len; at++) {
        is_beneath[at] =
            at == first || (is_beneath[branch_at(branches, at)->parent] &&
                            branch_node(branches, at)->shape == branch_node(branches, first)->shape);
        nodes += is_beneath[at];
    }
    g_free(is_beneath);
    last_step(keeper->path)->repeats = MAX(links + 1, nodes);
}

/* On to one of the kept blocks. Keys and positions beneath the container are those of a chance item. */
static void go_beyond(const struct tracer *tracer, uint32_t container, GArray *path)
{
    uint32_t branch = container;
    for (int steps = 0; steps < MOST_STEPS_BEYOND && (branch = branch_at(tracer->branches, branch)->heaviest);
         steps++) {
        const struct node *node = branch_node(tracer->branches, branch);
        if (node->kind > NODE_NATIVE ||
            (node->kind == NODE_NATIVE && !type_name_of(tracer->job, node, tracer->strings)) ||
            !add_step(tracer, branch, path))
            continue;
        struct heap_step *step = last_step(path);
        if (step->via == MLEAK_VIA_KEY || step->via == MLEAK_VIA_INDEX)
            *step = (struct heap_step){MLEAK_VIA_ITEM, .type = step->type, .repeats = 1};
    }
}

static void count_items(const struct tracer *tracer, uint32_t branch, struct heap_keeper *keeper)
{
    const struct cpython_type *type = branch_type(tracer->branches, branch);
    uintptr_t object = branch_node(tracer->branches, branch)->address;
    if (type && keeper->items < 0)
        keeper->items = cpython_item_count(&tracer->job->python, object, type);
    if (type && keeper->bound < 0)
        keeper->bound = cpython_item_bound(&tracer->job->python, object, type);
    uint32_t owner = branch_at(tracer->branches, branch)->parent;
    if (keeper->bound < 0 && owner && branch_type(tracer->branches, owner))
        keeper->bound =
            cpython_queue_bound(&tracer->job->python, branch_node(tracer->branches, owner)->address,
                                branch_type(tracer->branches, owner));
}

uint32_t trace_path(const struct branches *branches, uint32_t container, GStringChunk *strings,
                    struct heap_keeper *keeper)
{
    struct tracer tracer = {branches, branches->graph->job, strings};
    uint32_t way[MOST_STEPS], length = 0, named = 0;
    for (uint32_t branch = container; branch; branch = branch_at(branches, branch)->parent) {
        if (length == MOST_STEPS)
            return 0;
        way[length++] = branch;
    }
    bool is_temporary = false;
    while (length--) {
        if (!add_step(&tracer, way[length], keeper->path))
            continue;
        enum mleak_via via = last_step(keeper->path)->via;
        /* A temporary is known by its type, and the innermost says most: in enumerate(cycle(data)), the
         * cycle. */
        if (via == MLEAK_VIA_POINTER ? is_temporary && length && branch_type(branches, way[length])
                                     : via != MLEAK_VIA_ITEM) {
            named = way[length];
            keeper->named = keeper->path->len;
            is_temporary = via == MLEAK_VIA_TEMPORARY || via == MLEAK_VIA_POINTER;
        }
    }
    if (!named)
        return 0;
    keeper->address = branch_node(branches, named)->address;
    keeper->container = branch_node(branches, container)->address;
    keeper->is_object = branch_node(branches, named)->kind == NODE_OBJECT;
    keeper->items = keeper->bound = -1;
    size_t links = branch_links(branches, container);
    if (links) {
        fold_chain(&tracer, container, links, keeper);
    } else {
        count_items(&tracer, named, keeper);
        count_items(&tracer, container, keeper);
        go_beyond(&tracer, container, keeper->path);
    }
    /* A static pointer is best known by the class of what it points to. */
    const struct heap_step *step = &g_array_index(keeper->path, struct heap_step, keeper->named - 1);
    bool is_pointer = !step->type || g_str_has_suffix(step->type, "*");
    keeper->type = is_pointer && step < last_step(keeper->path) && step[1].type ? step[1].type : step->type;
    return named;
}
