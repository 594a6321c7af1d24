#include "heap/graph/edges.h"

#include "heap/graph/tensors.h"

enum {
    WORD = sizeof(uintptr_t),
    CHUNK_ALIGNMENT = 2 * WORD,
    MOST_ITEMS = 1 << 16,
    ALIGNED_FROM = 1024, /* the user of a block this large may skip some bytes to align it */
    MOST_SKIPPED = 64,
    PROBED_FROM = 4096,
    PROBES = 8,
    PROBE_WORDS = 16,
    HEAD_WORDS = 32,
    BATCH_WORDS = 512,
    SHORT_STRING_WORDS = 4,
    DEEPEST_STACK = 1 << 20
};

struct visit {
    struct graph *graph;
    struct edge edge;
    edge_visitor *visit;
    void *context;
    bool is_sure;      /* of the words that are being read */
    bool is_storage;   /* the block that is read is a tensor's */
    uintptr_t numbers; /* and this is its data, once that has been come to */
};

/* A prime, lest it keep step with a pattern in the items. */
static uint16_t stride_for(int64_t items)
{
    if (items <= MOST_ITEMS)
        return 1;
    uint16_t stride = (uint16_t)MIN(items / MOST_ITEMS + 1, UINT16_MAX / 2) | 1;
    for (int divisor = 3; divisor * divisor <= stride; divisor += 2) {
        if (stride % divisor == 0) {
            stride += 2;
            divisor = 1;
        }
    }
    return stride;
}

static void choose_stride(struct visit *visit, int64_t items)
{
    visit->edge.stride = visit->graph->reads_every_item ? 1 : stride_for(items);
}

static bool aim(struct edge *edge, uintptr_t target, enum node_kind kind, enum evidence evidence)
{
    edge->target = target;
    edge->kind = (uint8_t)kind;
    edge->evidence = (uint8_t)evidence;
    return true;
}

static bool aim_at_object(struct job *job, struct edge *edge, uintptr_t object, enum evidence evidence)
{
    const struct cpython_type *type = job_type_of(job, object);
    return type &&
           (!type->refers_to_nothing || job->counts_every_block || job_seed(job, HANDLE_ADDRESS, object)) &&
           aim(edge, object, NODE_OBJECT, evidence);
}

/* A C++ object is also owned through its second base, or behind the counts that make_shared puts before it.
 */
static bool is_at_a_base(struct job *job, struct block block, uintptr_t word)
{
    return word - block.start <= CHUNK_ALIGNMENT && word % WORD == 0 &&
           native_class_of(job->names, memory_word(job->memory, block.start));
}

bool edge_from_word(struct job *job, uintptr_t word, struct edge *edge)
{
    struct block block;
    if (word < PROBED_FROM)
        return false;
    const struct seed *seed = job_seed(job, HANDLE_ADDRESS, word);
    if (seed && job->origins[seed->origin].is_opaque)
        return aim(edge, seed->handle, NODE_DATA,
                   word == seed->handle ? EVIDENCE_POINTER : EVIDENCE_INTERIOR);
    if (!blocks_find(job->blocks, word, &block)) {
        if (!seed)
            return false;
        block = (struct block){seed->handle, seed->size};
    }
    /* glibc's lists point at the header of the next chunk, whose first word a block may use. */
    if (job->facts.allocator.kind == MALLOC_GLIBC && block.size % CHUNK_ALIGNMENT &&
        word == block.start + block.size - WORD)
        return false;
    uintptr_t object = job_object_in(job, block);
    /* The collector's links point in front of an object. A buffer that it has lent lies behind its head. */
    if (object)
        return word >= object &&
               aim_at_object(job, edge, object, word == object ? EVIDENCE_BORROWED : EVIDENCE_INTERIOR);
    bool at_start = word - block.start <= (block.size >= ALIGNED_FROM ? MOST_SKIPPED : 0) ||
                    is_at_a_base(job, block, word);
    return aim(edge, block.start, NODE_NATIVE, at_start ? EVIDENCE_POINTER : EVIDENCE_INTERIOR);
}

/* The block around an address, if it belongs in the graph though it is not read. */
static bool find_leaf(struct job *job, uintptr_t address, struct block *block)
{
    const struct seed *seed = job_seed(job, HANDLE_ADDRESS, address);
    if (seed)
        *block = (struct block){seed->handle, seed->size};
    return seed || (job->counts_every_block && blocks_find(job->blocks, address, block));
}

static bool edge_from_reference(struct job *job, const struct cpython_reference *reference, struct edge *edge)
{
    uintptr_t target = reference->target;
    if (reference->via == CPYTHON_VIA_STORE || reference->via == CPYTHON_VIA_DATA) {
        struct block block;
        if (!find_leaf(job, target, &block))
            return false;
        /* A store may be an object: that of a BytesIO is a bytes, and from 3.15 so is a bytearray's. */
        if (reference->via == CPYTHON_VIA_STORE)
            return aim(edge, block.start, NODE_STORE, EVIDENCE_REFERENCE);
        /* A view's buffer is another object's, which the view refers to as well. */
        return !job_object_in(job, block) && aim(edge, block.start, NODE_DATA, EVIDENCE_REFERENCE);
    }
    if (reference->via != CPYTHON_VIA_FIELD || job_type_of(job, target))
        return aim_at_object(job, edge, target, EVIDENCE_REFERENCE);
    return edge_from_word(job, target, edge);
}

static bool visit_reference(const struct cpython_reference *reference, void *context)
{
    struct visit *visit = context;
    struct edge edge = visit->edge;
    if (reference->via != CPYTHON_VIA_VALUE && reference->via != CPYTHON_VIA_KEY &&
        reference->via != CPYTHON_VIA_INDEX)
        edge.stride = 1;
    if (edge_from_reference(visit->graph->job, reference, &edge))
        visit->visit(edge, reference, visit->context);
    return graph_goes_on(visit->graph);
}

bool is_ipython_alias(const struct job *job, const struct cpython_reference *reference)
{
    char name[16] = "";
    if (reference->via == CPYTHON_VIA_GLOBAL)
        cpython_reference_name(&job->python, reference, name, sizeof name);
    return name[0] == '_' && (!name[strspn(name, "_0123456789")] || strcmp(name, "_oh") == 0);
}

struct lookup {
    struct job *job;
    uintptr_t target;
    struct cpython_reference found, alias;
};

static bool match(const struct cpython_reference *reference, void *context)
{
    struct lookup *lookup = context;
    struct edge edge;
    /* Only a temporary may point elsewhere than at the start of its target. */
    if (reference->via < lookup->found.via &&
        (reference->target == lookup->target ||
         (reference->via == CPYTHON_VIA_TEMPORARY && edge_from_reference(lookup->job, reference, &edge) &&
          edge.target == lookup->target)))
        *(is_ipython_alias(lookup->job, reference) ? &lookup->alias : &lookup->found) = *reference;
    return lookup->found.via >= CPYTHON_VIA_INTERNAL;
}

struct cpython_reference edge_reference(const struct graph *graph, uint32_t from, uintptr_t target)
{
    const struct cpython *python = &graph->job->python;
    const struct node *node = graph_node(graph, from);
    struct lookup lookup = {graph->job, target, .found.via = CPYTHON_VIA_FIELD,
                            .alias.via = CPYTHON_VIA_FIELD};
    const struct cpython_type *type =
        node->kind == NODE_OBJECT ? job_type_of(graph->job, node->address) : NULL;
    if (type)
        cpython_visit_references(python, node->address, type,
                                 stride_for(cpython_item_count(python, node->address, type)), match, &lookup);
    else if (node->kind == NODE_FRAME)
        cpython_visit_frame(python, node->address, match, &lookup);
    return lookup.found.via <= lookup.alias.via ? lookup.found : lookup.alias;
}

/* libstdc++ keeps a short string's letters after its length, in two words that it does not clear. */
static bool begins_short_string(const uintptr_t *words, size_t count, uintptr_t address)
{
    return count >= SHORT_STRING_WORDS && words[0] == address + (uintptr_t)2 * WORD &&
           words[1] < (uintptr_t)2 * WORD;
}

static void visit_pointer(struct visit *visit, struct edge edge)
{
    const struct job *job = visit->graph->job;
    if (visit->is_sure && edge.evidence == EVIDENCE_POINTER)
        edge.evidence = EVIDENCE_MEMBER;
    if (visit->is_storage && !visit->numbers)
        visit->numbers = edge.target;
    if (edge.target == visit->numbers && edge.kind == NODE_NATIVE)
        edge.kind = NODE_DATA;
    /* The pool has a chain of records of all its blocks, to which one stale pointer would be enough. */
    const struct seed *seed = edge.kind == NODE_DATA ? job_seed(job, HANDLE_ADDRESS, edge.target) : NULL;
    if (seed && job->origins[seed->origin].is_tensors && !visit->is_storage)
        edge.evidence = EVIDENCE_INTERIOR;
    visit->visit(edge, NULL, visit->context);
}

static void scan(struct visit *visit, uintptr_t start, size_t words)
{
    struct job *job = visit->graph->job;
    uintptr_t batch[BATCH_WORDS];
    for (size_t done = 0; done < words; done += BATCH_WORDS) {
        size_t count = MIN(words - done, BATCH_WORDS), stride = visit->edge.stride;
        if (!memory_read(job->memory, start + done * WORD, batch, count * WORD))
            return;
        for (size_t i = (stride - done % stride) % stride; i < count; i += stride) {
            struct edge edge = visit->edge;
            if (!graph_goes_on(visit->graph))
                return;
            if (stride == 1 && begins_short_string(&batch[i], count - i, start + (done + i) * WORD))
                i += SHORT_STRING_WORDS - 1;
            else if (edge_from_word(job, batch[i], &edge))
                visit_pointer(visit, edge);
        }
    }
}

/* Most large blocks are numbers, which now and then look like a pointer, or lie over stale ones. Only the
 * first half is probed, as the rest of a vector may be unused. */
static bool is_full_of_pointers(struct job *job, struct block block)
{
    int found = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        uintptr_t words[PROBE_WORDS];
        struct edge edge;
        bool has_one = false;
        if (!memory_read(job->memory, block.start + block.size / 2 / PROBES / WORD * WORD * probe, words,
                         sizeof words))
            return false;
        for (size_t i = 0; i < PROBE_WORDS && !has_one; i++)
            has_one = edge_from_word(job, words[i], &edge);
        found += has_one;
        if ((int)probe - found >= PROBES / 4)
            return false;
    }
    return true;
}

/* A std::vector is the start of its block, the end of its items, and the end of its room. */
static bool is_vector(struct job *job, uintptr_t at, struct block *items)
{
    uintptr_t words[3];
    if (!memory_read(job->memory, at, words, sizeof words) || words[0] >= words[1] || words[1] > words[2] ||
        !blocks_find(job->blocks, words[0], items) || items->start != words[0] ||
        words[2] > items->start + items->size)
        return false;
    items->size = words[1] - words[0];
    return true;
}

/* With these followed first, each variable has its whole graph before any stale pointer is tried. */
static void scan_members(struct visit *visit, struct block block, const struct tensor_class *class)
{
    struct visit sure = *visit;
    sure.is_sure = true;
    sure.is_storage = class->is_storage;
    scan(&sure, block.start, MIN(block.size / WORD, class->sure_words));
    struct block next;
    for (size_t word = 0; class->is_autograd_node && word < MIN(block.size / WORD, HEAD_WORDS); word++) {
        if (!is_vector(visit->graph->job, block.start + word * WORD, &next))
            continue;
        scan(&sure, next.start, next.size / WORD);
        break;
    }
}

static void scan_block(struct visit *visit, uintptr_t start)
{
    struct job *job = visit->graph->job;
    const struct seed *seed = job_seed(job, HANDLE_ADDRESS, start);
    struct block block = {start, seed ? seed->size : 0};
    /* What lies past the size that was asked for is left over from an earlier block. */
    if (!seed || seed->handle != start || block.size >= PROBED_FROM)
        blocks_find(job->blocks, start, &block);
    const struct tensor_class *class = tensor_class_of(job, start);
    if (class)
        scan_members(visit, block, class);
    if (class && class->owns_no_more)
        return;
    bool is_read_whole = block.size < PROBED_FROM || is_full_of_pointers(job, block);
    if (is_read_whole)
        choose_stride(visit, (int64_t)(block.size / WORD));
    scan(visit, start, is_read_whole ? block.size / WORD : HEAD_WORDS);
}

bool edges_visit(struct graph *graph, uint32_t from, edge_visitor *visitor, void *context)
{
    struct job *job = graph->job;
    struct node node = *graph_node(graph, from);
    struct visit visit = {graph, {.from = from, .stride = 1}, visitor, .context = context};
    const struct cpython_type *type = node.kind == NODE_OBJECT ? job_type_of(job, node.address) : NULL;
    const struct region *stack = node.kind == NODE_STACK ? memory_region_at(job->memory, node.address) : NULL;
    if (type && !type->refers_to_nothing) {
        choose_stride(&visit, cpython_item_count(&job->python, node.address, type));
        cpython_visit_references(&job->python, node.address, type, visit.edge.stride, visit_reference,
                                 &visit);
    } else if (node.kind == NODE_FRAME) {
        cpython_visit_frame(&job->python, node.address, visit_reference, &visit);
    } else if (node.kind == NODE_NATIVE) {
        scan_block(&visit, node.address);
    } else if (node.kind == NODE_STATIC) {
        scan(&visit, node.address, 1);
    } else if (stack) {
        scan(&visit, node.address, MIN(stack->end - node.address, DEEPEST_STACK) / WORD);
    }
    return visit.edge.stride == 1;
}
