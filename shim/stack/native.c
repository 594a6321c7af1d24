#include "shim/stack/native.h"

#include "shim/base/arch.h"
#include "shim/base/map.h"
#include "shim/base/side_stack.h"
#include "shim/base/thread.h"
#include "shim/stack/last_walk.h"
#include "shim/stack/python.h"
#include "shim/stack/unwind_rule.h"
#include "shim/writer/writer.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, LONGEST_PROBE = 256 * PAGE, RECENT_ADDRESSES = 2048 };

/* All that is known about one address in code. */
struct code_info {
    uintptr_t address;
    struct unwind_rule rule;
    mleak_ref record;
    uint16_t flags;
    bool certain; /* the rule is no guess */
};

static struct map index_by_address;
static struct vector infos;
static const struct registers *origin;
static struct code_info
    recent[RECENT_ADDRESSES]; /* each step waits for its look-up, and this takes one load */

void native_forget(bool inherited)
{
    if (inherited) {
        origin = NULL;
    } else {
        vector_free(&index_by_address.slots);
        vector_free(&infos);
    }
    if (index_by_address.count)
        memset(recent, 0, sizeof recent);
    index_by_address = (struct map){0};
    infos = (struct vector){0};
    modules_forget(inherited);
    last_walks_forget(inherited);
}

static uint32_t flags_of(uintptr_t address, const struct module *module)
{
    struct code_range evaluator = python_evaluator();
    return module->flags | (module_contains(module, (uintptr_t)gnu_get_libc_version()) ? FRAME_IN_LIBC : 0) |
           (module_contains(module, (uintptr_t)&infos) ? FRAME_IN_SHIM : 0) |
           (module_contains(module, getauxval(AT_ENTRY)) ? FRAME_IN_PROGRAM : 0) |
           (address >= evaluator.start && address < evaluator.end ? FRAME_EVALUATES_PYTHON : 0);
}

static void learn(void *argument)
{
    struct code_info *info = argument;
    const struct module *module = module_at(info->address);
    info->flags = module ? (uint16_t)flags_of(info->address, module) : 0;
    struct mleak_native_frame frame = {.module = module ? module->record : 0,
                                       .address = info->address - (module ? module->bias : 0)};
    if (!(info->flags & FRAME_IN_SHIM))
        info->record = capture_intern(MLEAK_RECORD_NATIVE_FRAME, &frame, sizeof frame);
    size_t count = index_by_address.count;
    info->certain = unwind_rule_for(info->address, module, &info->rule);
    if (info->certain && vector_reserve(&infos, (count + 1) * sizeof *info) &&
        map_put(&index_by_address, mleak_mix(0, info->address), (uint32_t)count + 1))
        ((struct code_info *)infos.items)[count] = *info;
}

SLOW_PATH static void fetch(uintptr_t address, struct code_info *info)
{
    uint32_t number = map_get(&index_by_address, mleak_mix(0, address));
    *info = number ? ((struct code_info *)infos.items)[number - 1] : (struct code_info){.address = address};
    if (!number)
        run_on_side_stack(learn, info);
}

static inline const struct code_info *info_at(uintptr_t address)
{
    struct code_info *info = &recent[(address ^ address >> 11) % RECENT_ADDRESSES];
    if (UNLIKELY(info->address != address || !info->certain))
        fetch(address, info);
    return info;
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
static inline uintptr_t evaluate(const struct register_rule *rule, const struct registers *registers)
{
    uintptr_t value = (rule->base == FROM_SP ? registers->sp : registers->fp) + (uintptr_t)rule->first;
    if (rule->base == FROM_NOTHING || (rule->loads && !load(&value)))
        return 0;
    value += (uintptr_t)rule->second;
    return rule->loads < 2 || load(&value) ? value : 0;
}

static const uintptr_t *slot_of(const struct register_rule *rule, const struct registers *registers)
{
    uintptr_t base = rule->base == FROM_SP ? registers->sp : registers->fp;
    return rule->loads == 1 && !rule->second ? (const uintptr_t *)(base + (uintptr_t)rule->first) : NULL;
}

/* Unwinds into `fresh`, from its start, until it joins the last walk. Returns where it did, or WALK_LENGTH.
 */
static size_t unwind(struct registers now, const struct walk *last, struct walk *fresh, size_t *count,
                     bool *whole)
{
    const uintptr_t *slot = NULL;
    size_t position = last->start;
    bool interrupted = false;
    for (*count = 0; *count < WALK_LENGTH - 1;) {
        fresh->links[*count] = (struct frame_link){now.pc, now.sp, slot};
        if (!interrupted && last_walk_joins(last, &position, now.pc, now.sp) && *count < position)
            return position;
        const struct code_info *info = info_at(now.pc - !interrupted);
        const struct unwind_rule *rule = &info->rule;
        struct registers caller = {strip_signature(evaluate(&rule->pc, &now)), evaluate(&rule->sp, &now),
                                   evaluate(&rule->fp, &now)};
        fresh->frames[(*count)++] = (struct native_frame){info->record, info->flags, .stack_end = caller.sp};
        interrupted = unwind_rule_leaves_signal(rule);
        *whole &= info->certain && !interrupted;
        if (caller.pc < PAGE || (caller.sp <= now.sp && !interrupted)) {
            /* Only the unwind tables can say that a frame never has a caller. */
            *whole &= rule->pc.base == FROM_NOTHING;
            return WALK_LENGTH;
        }
        slot = slot_of(&rule->pc, &now);
        now = caller;
    }
    *whole = false;
    return WALK_LENGTH;
}

void native_walk_from(const struct registers *registers)
{
    origin = registers;
}

const struct native_frame *native_walk(size_t *count)
{
    static struct walk fresh;
    struct walk *last = last_walk_of_this_thread();
    *count = 0;
    if (!last)
        return NULL;
    struct registers now;
    if (origin)
        now = *origin;
    else
        read_registers(&now);
    include_in_stack(now.sp);
    size_t added;
    bool whole = true;
    size_t joint = unwind(now, last, &fresh, &added, &whole), start = joint - added;
    /* The frame at the joint may have been reached through another slot this time. */
    memcpy(last->links + start, fresh.links, (added + (joint < WALK_LENGTH)) * sizeof *fresh.links);
    uint64_t fingerprint = joint < WALK_LENGTH ? last->frames[joint].fingerprint : 0;
    for (size_t i = added; i--;) {
        last->frames[start + i] = fresh.frames[i];
        last->frames[start + i].fingerprint = fingerprint = mleak_mix(fingerprint, fresh.frames[i].record);
    }
    last->start = whole ? start : WALK_LENGTH;
    while (start < WALK_LENGTH && last->frames[start].flags & FRAME_IN_SHIM)
        start++;
    *count = MIN(WALK_LENGTH - start, NATIVE_DEPTH);
    return last->frames + start;
}
