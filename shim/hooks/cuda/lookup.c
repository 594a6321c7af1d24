#include "shim/hooks/cuda/lookup.h"

#include "shim/base/symbols.h"
#include "shim/hooks/cuda/driver.h"
#include "shim/hooks/cuda/entries.h"
#include "shim/tracker/gate.h"
#include "shim/writer/writer.h"

#include <dlfcn.h>

static struct driver_entry *entry_of_symbol(const struct driver_table *table, const char *symbol)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->entries[i].symbol, symbol) == 0)
            return &table->entries[i];
    return NULL;
}

/* The newest form that the version allows. Only some functions have a form for per-thread streams. */
static struct driver_entry *entry_of_name(const struct driver_table *table, const char *name, int version,
                                          bool per_thread)
{
    struct driver_entry *best = NULL;
    for (struct driver_entry *entry = table->entries; entry < table->entries + table->count; entry++)
        if (entry->since <= version && (per_thread || !(entry->flags & PER_THREAD)) &&
            strcmp(entry->name, name) == 0 && (!best || entry->since >= best->since))
            best = entry;
    return best;
}

bool cuda_is_wrapped(const struct driver_table *table, const char *symbol)
{
    return entry_of_symbol(table, symbol) != NULL;
}

bool cuda_has_symbol(const char *symbol)
{
    return find_displaced(symbol, NULL, DRIVER_SONAME) != NULL;
}

static void *leave_unwrapped(const struct driver_entry *entry, void *function)
{
    if (!(entry->flags & ONLY_WATCHED) && tracker_enter()) {
        capture_note_loss(MLEAK_LOSS_DRIVER);
        tracker_leave();
    }
    return function;
}

static void *bind(struct driver_entry *entry, void *function)
{
    for (size_t i = 0; i < BINDINGS; i++) {
        void *bound = NULL;
        if (__atomic_compare_exchange_n(&entry->functions[i], &bound, function, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE) ||
            bound == function)
            return entry->wrappers[i];
    }
    return leave_unwrapped(entry, function);
}

void *cuda_wrap_symbol(const struct driver_table *table, const char *symbol, void *function)
{
    /* Kept loaded, or a program that opens and closes the driver would use up the bindings. */
    find_near(function, symbol);
    return bind(entry_of_symbol(table, symbol), function);
}

/* A later API may give a name other parameters, and calling it with the old ones would do harm. */
static bool is_known_form(const struct call *call, const char *name, const void *function, uint64_t flags)
{
    /* The first version takes four arguments, and ignores a fifth. */
    CUresult (*look_up)(const char *, void **, int, cuuint64_t, void *) = (__typeof__(look_up))call->function;
    void *known = NULL;
    return look_up(name, &known, NEWEST_KNOWN_API, flags, NULL) == DRIVER_SUCCESS && known == function;
}

void cuda_looked_up(const struct driver_table *table, const struct call *call, const char *name,
                    void **function, int version, uint64_t flags)
{
    struct driver_entry *entry =
        name && function ? entry_of_name(table, name, version, flags & LOOKUP_PER_THREAD) : NULL;
    driver_note_api_version(version);
    if (!entry || !*function || is_in_shim(*function))
        return;
    if (version <= NEWEST_KNOWN_API || is_known_form(call, name, *function, flags))
        *function = bind(entry, *function);
    else
        leave_unwrapped(entry, *function);
}
