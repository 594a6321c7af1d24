#include "reports/model/keeper.h"

struct keeper *keeper_new(const struct seen_keeper *seen)
{
    struct keeper *keeper = g_new(struct keeper, 1);
    *keeper =
        (struct keeper){seen, keeper_name(seen), keeper_identity(seen), .line.stack = g_ptr_array_new()};
    return keeper;
}

void keeper_free(struct keeper *keeper)
{
    g_free(keeper->name);
    g_free(keeper->identity);
    g_ptr_array_unref(keeper->line.stack);
    g_free(keeper);
}

const char *no_keeper_name(enum no_keeper_reason reason)
{
#define X(id, name) [NO_KEEPER_##id] = name,
    static const char *const names[] = {NO_KEEPER_REASONS(X)};
#undef X
    return names[reason];
}
