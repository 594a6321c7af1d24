/* A `for` reaches from its FOR_ITER to where that jumps. Any other loop is known by its backward jumps. */
#include "cpython/bytecode.h"
#include "cpython/depths.h"
#include "cpython/lines.h"

enum { MOST_NESTED = 12 };

struct span {
    int32_t head, end;
    int32_t last_jump; /* back to `head`; -1 if the head is known to be on the header's line */
    int16_t slot;
    uint8_t kind; /* of the instruction at `head` */
};

struct range {
    int32_t start, end;
};

struct search {
    struct cpython_bytecode bytecode;
    int32_t first_moved;
    int32_t offset;
    int32_t home, rejoin, rejoin_home; /* see find_home */
    uint32_t count;
    struct span spans[MOST_NESTED]; /* by their heads */
};

static unsigned kind_at(const struct search *search, int32_t start)
{
    struct cpython_instruction instruction;
    cpython_decode(&search->bytecode, start, &instruction);
    return instruction.kind;
}

/* From 3.12, what only an exception leads to is moved to the end of the code, in its order. */
static int32_t find_first_moved(const struct cpython_bytecode *bytecode)
{
    int32_t first = bytecode->size;
    if (cpython_version(bytecode->python) >= 312)
        for (struct cpython_handler row = {0}; cpython_next_handler(bytecode, &row);)
            first = row.target < first ? row.target : first;
    return first;
}

/* The code that stayed, and whose exceptions lead to this moved offset. */
static struct range find_guarded(const struct search *search, int32_t offset)
{
    struct range guarded = {-1, -1};
    int32_t handler = -1;
    struct cpython_handler row = {0};
    while (cpython_next_handler(&search->bytecode, &row) && row.start < search->first_moved) {
        if (row.target >= handler && row.target <= offset) {
            guarded.start = row.target > handler ? row.start : guarded.start;
            guarded.end = row.end < search->first_moved ? row.end : search->first_moved;
            handler = row.target;
        }
    }
    return guarded;
}

static bool rejoins(const struct search *search, const struct cpython_instruction *jump)
{
    return jump->start >= search->first_moved && jump->target >= 0 && jump->target < search->first_moved;
}

/* A moved offset is in a loop that stayed if it came from there, and it or a later handler of that loop goes
 * back there. Otherwise it is on the way out, or after the loop, if only a handler's `break` ends that. */
static void find_home(struct search *search)
{
    search->home = search->rejoin = search->rejoin_home = search->offset;
    if (search->offset < search->first_moved)
        return;
    for (struct cpython_instruction now = {.end = search->first_moved};
         cpython_decode(&search->bytecode, now.end, &now);) {
        if (now.end > search->offset && rejoins(search, &now)) {
            search->home = find_guarded(search, search->offset).start;
            search->rejoin = now.target;
            search->rejoin_home = find_guarded(search, now.start).start;
            return;
        }
    }
}

/* An `async for` ends by an exception, so all that follows it is moved, though only its head is guarded. */
static int32_t end_of_guarded(const struct search *search, struct range guarded)
{
    int32_t end = guarded.end;
    if (kind_at(search, guarded.start) != CPYTHON_OP_ASYNC_FOR)
        return end;
    struct cpython_instruction now = {.end = guarded.start};
    while (now.end < search->first_moved && cpython_decode(&search->bytecode, now.end, &now))
        end = now.target == guarded.start ? now.end : end;
    return end;
}

/* Returns false unless the instruction begins another turn of a `while` or an `async for`. */
static bool read_back_edge(const struct search *search, const struct cpython_instruction *jump,
                           struct span *span)
{
    if (jump->target < 0 || jump->target > jump->start)
        return false;
    *span = (struct span){jump->target, jump->end, jump->end - CPYTHON_CODE_UNIT, -1,
                          (uint8_t)kind_at(search, jump->target)};
    if (span->kind == CPYTHON_OP_FOR || span->kind == CPYTHON_OP_SEND)
        return false;
    if (!rejoins(search, jump))
        return true;
    struct range guarded = find_guarded(search, jump->start);
    if (jump->target > guarded.start)
        return false;
    span->end = end_of_guarded(search, guarded);
    return true;
}

static bool holds(const struct span *span, int32_t offset)
{
    return span->head <= offset && offset < span->end;
}

static void add_span(struct search *search, const struct span *span)
{
    if (!holds(span, search->offset) && !holds(span, search->home))
        return;
    uint32_t at = 0;
    while (at < search->count && search->spans[at].head < span->head)
        at++;
    if (at == MOST_NESTED)
        return;
    if (at == search->count || search->spans[at].head != span->head) {
        search->count += search->count < MOST_NESTED;
        memmove(&search->spans[at + 1], &search->spans[at], (search->count - 1 - at) * sizeof *span);
    } else if (search->spans[at].end > span->end) {
        return;
    }
    search->spans[at] = *span;
}

/* Nothing jumps into a loop. But 3.10 lets FOR_ITER jump on past an `else` that belongs to an outer `if`. */
static int32_t end_of_for(const struct cpython_depths *walk)
{
    int32_t end = walk->instruction.target;
    for (uint32_t i = 0; i < walk->jump_count; i++)
        end = walk->targets[i] < end ? walk->targets[i] : end;
    return end;
}

/* Returns false if some of the code cannot be decoded. Out of line, as its stack is soon free again. */
static __attribute__((noinline)) bool collect_spans(struct search *search)
{
    /* From 3.15, an index or a null lies above the iterator. */
    int width = cpython_version(search->bytecode.python) >= 315 ? 2 : 1;
    struct cpython_depths walk = {0};
    const struct cpython_instruction *now = &walk.instruction;
    while (cpython_step(&search->bytecode, &walk)) {
        struct span span = {now->start, 0, -1, (int16_t)(walk.depth < width ? -1 : walk.depth - width),
                            now->kind};
        if (now->kind == CPYTHON_OP_FOR)
            span.end = end_of_for(&walk);
        else if (!read_back_edge(search, now, &span))
            continue;
        add_span(search, &span);
    }
    return now->start == search->bytecode.size;
}

static bool is_while(const struct span *span)
{
    return span->kind != CPYTHON_OP_FOR && span->kind != CPYTHON_OP_ASYNC_FOR;
}

static int line_at(const struct cpython_bytecode *bytecode, int32_t offset)
{
    struct line_cursor cursor = cpython_first_line(bytecode->python, bytecode->code);
    cpython_seek_line(bytecode->python, bytecode->code, offset, &cursor);
    return cursor.line;
}

/* Gives the `while` that the edge leaves from the edge's head, unless that is the head of a loop around it.
 */
static void join_edge(struct search *search, const struct span *edge)
{
    uint32_t at = 0;
    while (at < search->count && search->spans[at].head <= edge->head)
        at++;
    struct span *body = &search->spans[at];
    if (at == search->count || !is_while(body) || edge->end <= body->head)
        return;
    bool has_twin = at && body[-1].head == edge->head;
    int32_t end = has_twin ? body[-1].end : edge->end;
    if (end > body->end) {
        /* A second test that was moved tells nothing of where the body ends, but it has the header's line. */
        if (body->last_jump < search->first_moved ||
            line_at(&search->bytecode, body->last_jump) != line_at(&search->bytecode, edge->head))
            return;
        body->end = end;
    }
    body->head = edge->head;
    body->last_jump = -1;
    if (has_twin)
        memmove(body - 1, body, (search->count-- - at) * sizeof *body);
}

/* From 3.10 to 3.13 a `while` has its test twice. The second jumps to the body, and `continue` to the first.
 */
static void join_continues(struct search *search)
{
    unsigned version = cpython_version(search->bytecode.python);
    if (version < 310 || version > 313)
        return;
    struct span edge;
    for (struct cpython_instruction now = {0};
         search->count && cpython_decode(&search->bytecode, now.end, &now);)
        if (read_back_edge(search, &now, &edge) && is_while(&edge))
            join_edge(search, &edge);
}

/* If a jump goes to the body, it is itself the second test, which has the header's line. */
static int32_t find_start(const struct cpython_bytecode *bytecode, const struct span *span)
{
    bool is_test = is_while(span) && span->last_jump >= 0 &&
                   line_at(bytecode, span->last_jump) < line_at(bytecode, span->head);
    return is_test ? span->last_jump : span->head;
}

static int16_t find_variable(const struct cpython_bytecode *bytecode, int32_t head)
{
    struct cpython_instruction now;
    cpython_decode(bytecode, head, &now);
    while (cpython_decode(bytecode, now.end, &now) && now.kind == CPYTHON_OP_UNPACK)
        continue;
    if (now.kind == CPYTHON_OP_STORE_PAIR)
        return (int16_t)(now.argument >> 4 & 15);
    return (int16_t)(now.kind == CPYTHON_OP_STORE_LOCAL && now.argument <= INT16_MAX ? (int)now.argument
                                                                                     : -1);
}

size_t cpython_loops_at(const struct cpython *python, uintptr_t code, long offset, struct cpython_loop *loops,
                        size_t capacity)
{
    struct search search = {.bytecode = cpython_open_bytecode(python, code), .offset = (int32_t)offset};
    if (offset < 0 || offset >= search.bytecode.size)
        return 0;
    search.first_moved = find_first_moved(&search.bytecode);
    find_home(&search);
    if (!collect_spans(&search))
        return 0;
    join_continues(&search);
    size_t count = 0;
    int16_t iterators = 0;
    for (const struct span *span = search.spans; span < search.spans + search.count && count < capacity;
         span++) {
        if (!holds(span, search.offset) && !(holds(span, search.rejoin) && holds(span, search.rejoin_home)))
            continue;
        struct cpython_loop *loop = &loops[count++];
        *loop = (struct cpython_loop){find_start(&search.bytecode, span), -1, -1, span->slot};
        if (span->kind == CPYTHON_OP_FOR) {
            loop->iterator = iterators++;
            loop->variable = find_variable(&search.bytecode, span->head);
        }
    }
    return count;
}
