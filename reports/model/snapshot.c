#include "reports/model/snapshot.h"

#include <glib.h>

const char *via_name(enum mleak_via via)
{
#define X(id, name) name,
    static const char *const names[] = {MLEAK_VIAS(X)};
#undef X
    return names[via];
}

static bool begins_a_name(enum mleak_via via)
{
    return via != MLEAK_VIA_ATTRIBUTE && via != MLEAK_VIA_KEY && via != MLEAK_VIA_INDEX &&
           via != MLEAK_VIA_ITEM && via != MLEAK_VIA_POINTER;
}

const struct path_step *name_root(const struct seen_keeper *keeper)
{
    const struct path_step *step = &keeper->path[keeper->named - 1];
    while (step > keeper->path && !begins_a_name(step->via))
        step--;
    return step;
}

static char *subscript(const struct path_step *step)
{
    if (!step->name || step->is_number)
        return g_strdup_printf("[%s]", step->name ? step->name : "...");
    GString *text = g_string_new("['");
    for (const char *letter = step->name; *letter; letter++)
        g_string_append_printf(text, "%s%c", strchr("'\\", *letter) ? "\\" : "", *letter);
    return g_string_free(g_string_append(text, "']"), false);
}

char *step_name(const struct path_step *step)
{
    switch (step->via) {
    case MLEAK_VIA_KEY:
    case MLEAK_VIA_INDEX:
    case MLEAK_VIA_ITEM:
        return subscript(step);
    case MLEAK_VIA_ATTRIBUTE:
        return step->name ? g_strconcat(".", step->name, NULL) : NULL;
    case MLEAK_VIA_GLOBAL:
        if (step->name && step->scope && strcmp(step->scope, "__main__") != 0)
            return g_strconcat(step->scope, ".", step->name, NULL);
        return g_strdup(step->name);
    case MLEAK_VIA_TEMPORARY:
    case MLEAK_VIA_STACK:
    case MLEAK_VIA_POINTER:
        return NULL;
    default:
        return g_strdup(step->name);
    }
}

char *keeper_name(const struct seen_keeper *keeper)
{
    const struct path_step *owner = NULL;
    GString *name = g_string_new(NULL);
    for (const struct path_step *step = name_root(keeper); step < keeper->path + keeper->named; step++) {
        g_autofree char *part = step_name(step);
        /* An object that no variable names goes by its type. */
        if (part && !name->len && !begins_a_name(step->via))
            g_string_printf(name, "<%s>", owner && owner->type ? owner->type : "object");
        g_string_append(name, part ? part : "");
        owner = step;
    }
    return g_string_free(name, !name->len);
}

char *keeper_identity(const struct seen_keeper *keeper)
{
    const struct path_step *root = name_root(keeper);
    g_autofree char *name = keeper_name(keeper);
    return g_strjoin("\n", via_name(root->via), root->scope ? root->scope : "", root->type ? root->type : "",
                     name ? name : "", keeper->type ? keeper->type : "", NULL);
}

double all_held_by(const struct seen_keeper *keeper)
{
    double sum = 0;
    for (size_t i = 0; i < keeper->holds.count; i++)
        sum += keeper->holds.items[i].amount;
    return sum;
}

bool keeper_is_alias(const struct seen_keeper *one, const struct seen_keeper *other, bool same_process)
{
    if (g_strcmp0(one->type, other->type) != 0)
        return false;
    if (same_process)
        return one->address && g_strcmp0(one->address, other->address) == 0;
    const struct path_step *step = &one->path[one->named - 1], *other_step = &other->path[other->named - 1];
    return one->named > 1 && other->named > 1 && step->via == MLEAK_VIA_ATTRIBUTE &&
           other_step->via == MLEAK_VIA_ATTRIBUTE && g_strcmp0(step->name, other_step->name) == 0 &&
           step[-1].type && g_strcmp0(step[-1].type, other_step[-1].type) == 0;
}

bool keeper_is_named_by_self(const struct seen_keeper *keeper)
{
    return g_strcmp0(name_root(keeper)->name, "self") == 0;
}
