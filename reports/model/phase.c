#include "reports/model/phase.h"

const char *phase_kind_name(enum phase_kind kind)
{
#define X(id, name) [PHASE_##id] = name,
    static const char *const names[] = {PHASE_KINDS(X)};
#undef X
    return names[kind];
}

const char *step_kind_name(enum step_kind kind)
{
#define X(id, name) [STEP_##id] = name,
    static const char *const names[] = {STEP_KINDS(X)};
#undef X
    return names[kind];
}

const char *reason_name(enum accumulation_reason reason)
{
#define X(id, name) [REASON_##id] = name,
    static const char *const names[] = {ACCUMULATION_REASONS(X)};
#undef X
    return names[reason];
}
