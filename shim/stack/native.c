#include "shim/stack/native.h"

#include "shim/base/arch.h"
#include "shim/base/aside.h"
#include "shim/base/map.h"
#include "shim/base/thread.h"
#include "shim/capture/writer.h"
#include "shim/stack/python.h"
#include "shim/stack/recipe.h"
#include "shim/stack/trail.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, LONGEST_PROBE = 256 * PAGE, RECENT_PLACES = 512 };

/* All that is known about one address in code. */
struct place {
    uintptr_t address;
    struct recipe recipe;
    mleak_ref record;
    uint16_t flags;
    bool lasting; /* the recipe is no guess */
};

static struct map index_by_address;
static struct vector places;
static const struct registers *origin;
static struct place recent[RECENT_PLACES]; /* each step waits for its look-up, and this takes one load */

void native_forget(bool inherited)
{
    if (inherited) {
        origin = NULL;
    } else {
        vector_free(&index_by_address.slots);
        vector_free(&places);
    }
    if (index_by_address.count)
        memset(recent, 0, sizeof recent);
    index_by_address = (struct map){0};
    places = (struct vector){0};
    modules_forget(inherited);
    trails_forget(inherited);
}

static uint32_t flags_of(uintptr_t address, const struct module *module)
{
    struct code_range evaluator = python_evaluator();
    return module->flags | (module_contains(module, (uintptr_t)gnu_get_libc_version()) ? FRAME_IN_LIBC : 0) |
           (module_contains(module, (uintptr_t)&places) ? FRAME_IN_SHIM : 0) |
           (module_contains(module, getauxval(AT_ENTRY)) ? FRAME_IN_PROGRAM : 0) |
           (address >= evaluator.start && address < evaluator.end ? FRAME_EVALUATES_PYTHON : 0);
}

static void learn(void *argument)
{
    struct place *place = argument;
    const struct module *module = module_at(place->address);
    place->flags = module ? (uint16_t)flags_of(place->address, module) : 0;
    struct mleak_native_frame frame = {.module = module ? module->record : 0,
                                       .address = place->address - (module ? module->bias : 0)};
    if (!(place->flags & FRAME_IN_SHIM))
        place->record = capture_intern(MLEAK_RECORD_NATIVE_FRAME, &frame, sizeof frame);
    size_t count = index_by_address.count;
    place->lasting = recipe_for(place->address, module, &place->recipe);
    if (place->lasting && vector_reserve(&places, (count + 1) * sizeof *place) &&
        map_put(&index_by_address, mleak_mix(0, place->address), (uint32_t)count + 1))
        ((struct place *)places.items)[count] = *place;
}

SLOW_PATH static void fetch(uintptr_t address, struct place *place)
{
    uint32_t number = map_get(&index_by_address, mleak_mix(0, address));
    *place = number ? ((struct place *)places.items)[number - 1] : (struct place){.address = address};
    if (!number)
        run_aside(learn, place);
}

static inline const struct place *place_at(uintptr_t address)
{
    struct place *place = &recent[(address ^ address >> 9) % RECENT_PLACES];
    if (UNLIKELY(place->address != address || !place->lasting))
        fetch(address, place);
    return place;
}

bool is_readable(uintptr_t address)
{
    /* The kernel reads the mask before it rejects the operation, so the error tells which it objected to. */
    return address && syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 &&
           errno != EFAULT;
}

/* Starts the known part of the stack afresh if the thread has moved to another, such as a fiber's. */
static void include_in_stack(uintptr_t sp)
{
    uintptr_t page = sp & -(uintptr_t)PAGE;
    while (this_thread.stack_low - page - 1 < LONGEST_PROBE && is_readable(this_thread.stack_low - PAGE))
        this_thread.stack_low -= PAGE;
    if (page < this_thread.stack_low || page >= this_thread.stack_high)
        this_thread.stack_low = page, this_thread.stack_high = page + PAGE;
}

SLOW_PATH static bool probe_stack(uintptr_t address)
{
    while (address - this_thread.stack_high < LONGEST_PROBE && is_readable(this_thread.stack_high))
        this_thread.stack_high += PAGE;
    return (address >= this_thread.stack_low && address < this_thread.stack_high) || is_readable(address);
}

/* Hand-written assembly has wrong unwind tables or none, so no address is trusted. */
static inline bool load(uintptr_t *value)
{
    uintptr_t address = *value;
    bool known = address - this_thread.stack_low < this_thread.stack_high - this_thread.stack_low;
    if (UNLIKELY(address % sizeof address || (!known && !probe_stack(address))))
        return false;
    *value = *(const uintptr_t *)address;
    return true;
}

/* Returns 0 where the value cannot be had. */
static inline uintptr_t evaluate(const struct formula *formula, const struct registers *registers)
{
    uintptr_t value = (formula->base == FROM_SP ? registers->sp : registers->fp) + (uintptr_t)formula->first;
    if (formula->base == FROM_NOTHING || (formula->loads && !load(&value)))
        return 0;
    value += (uintptr_t)formula->second;
    return formula->loads < 2 || load(&value) ? value : 0;
}

static const uintptr_t *slot_of(const struct formula *formula, const struct registers *registers)
{
    uintptr_t base = formula->base == FROM_SP ? registers->sp : registers->fp;
    return formula->loads == 1 && !formula->second ? (const uintptr_t *)(base + (uintptr_t)formula->first)
                                                   : NULL;
}

/* Unwinds into `fresh`, from its start, until it joins the trail. Returns where it did, or TRAIL_LENGTH. */
static size_t unwind(struct registers now, const struct trail *trail, struct trail *fresh, size_t *count,
                     bool *whole)
{
    const uintptr_t *slot = NULL;
    size_t position = trail->start;
    bool interrupted = false;
    for (*count = 0; *count < TRAIL_LENGTH - 1;) {
        fresh->footprints[*count] = (struct footprint){now.pc, now.sp, slot};
        if (!interrupted && trail_joins(trail, &position, now.pc, now.sp) && *count < position)
            return position;
        const struct place *place = place_at(now.pc - !interrupted);
        const struct recipe *recipe = &place->recipe;
        struct registers caller = {strip_signature(evaluate(&recipe->pc, &now)), evaluate(&recipe->sp, &now),
                                   evaluate(&recipe->fp, &now)};
        fresh->frames[(*count)++] =
            (struct native_frame){place->record, place->flags, .stack_end = caller.sp};
        interrupted = recipe_leaves_signal(recipe);
        *whole &= place->lasting && !interrupted;
        if (caller.pc < PAGE || (caller.sp <= now.sp && !interrupted)) {
            /* Only the unwind tables can say that a frame never has a caller. */
            *whole &= recipe->pc.base == FROM_NOTHING;
            return TRAIL_LENGTH;
        }
        slot = slot_of(&recipe->pc, &now);
        now = caller;
    }
    *whole = false;
    return TRAIL_LENGTH;
}

void native_walk_from(const struct registers *registers)
{
    origin = registers;
}

const struct native_frame *native_walk(size_t *count)
{
    static struct trail fresh;
    struct trail *trail = trail_of_this_thread();
    *count = 0;
    if (!trail)
        return NULL;
    struct registers now;
    if (origin)
        now = *origin;
    else
        read_registers(&now);
    include_in_stack(now.sp);
    size_t added;
    bool whole = true;
    size_t joint = unwind(now, trail, &fresh, &added, &whole), start = joint - added;
    /* The frame at the joint may have been reached through another slot this time. */
    memcpy(trail->footprints + start, fresh.footprints,
           (added + (joint < TRAIL_LENGTH)) * sizeof *fresh.footprints);
    uint64_t fingerprint = joint < TRAIL_LENGTH ? trail->frames[joint].fingerprint : 0;
    for (size_t i = added; i--;) {
        trail->frames[start + i] = fresh.frames[i];
        trail->frames[start + i].fingerprint = fingerprint = mleak_mix(fingerprint, fresh.frames[i].record);
    }
    trail->start = whole ? start : TRAIL_LENGTH;
    while (start < TRAIL_LENGTH && trail->frames[start].flags & FRAME_IN_SHIM)
        start++;
    *count = MIN(TRAIL_LENGTH - start, NATIVE_DEPTH);
    return trail->frames + start;
}
