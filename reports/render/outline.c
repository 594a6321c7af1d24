#include "reports/render/outline.h"

#include "reports/model/glue.h"
#include "reports/render/sentences.h"

enum { MOST_SHOWN = 8 };

/* How much a frame tells, from least to most. A part is a file or a class. */
enum weight { REPEATED, ORDINARY, ENTERS_PART, BORDERS_LIBRARY, KEEPS, ESSENTIAL };

struct candidate {
    const struct location *location;
    enum weight weight;
    bool shown;
};

static bool is_overload(const struct location *location, const struct location *caller)
{
    return !location->file && location->function && g_strcmp0(location->function, caller->function) == 0;
}

static guint count_allocators_frames(GPtrArray *stack, guint count)
{
    guint inside = 0;
    for (guint i = 0; i < count; i++) {
        const struct location *location = stack->pdata[i];
        if (location->frame->python || location->kind == CODE_USERS)
            break;
        inside = is_allocators_entry(location) ? i + 1 : inside;
    }
    return inside;
}

static GArray *list_candidates(GPtrArray *stack, guint count)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    const struct location *caller = NULL;
    for (guint i = count, inside = count_allocators_frames(stack, count); i-- > inside;) {
        const struct location *location = stack->pdata[i];
        if (!is_glue(location) && !(caller && is_overload(location, caller)))
            g_array_append_vals(candidates, &(struct candidate){caller = location, ORDINARY, false}, 1);
    }
    return candidates;
}

/* A Python package, or a file of native code. */
static char *library_of(const struct location *location)
{
    if (!location->frame->python)
        return g_strdup(location->frame->module ? location->frame->module->path : "");
    const char *file = shown_file(location);
    return g_strndup(file, strcspn(file, "/"));
}

static char *part_of(const struct location *location, const char *name)
{
    const char *method = g_strrstr(name, "::");
    return location->file ? g_strdup(location->file) : g_strndup(name, method ? (size_t)(method - name) : 0);
}

static GHashTable *string_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void weigh_by_names(struct candidate *frames, guint count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) parts = string_set_new(), keeping_parts = string_set_new();
    for (struct candidate *frame = frames; frame < frames + count; frame++) {
        const struct location *location = frame->location;
        if (!location->function || !g_hash_table_add(seen, (void *)location)) {
            frame->weight = REPEATED;
            continue;
        }
        g_autofree char *name = SENTENCE(put_function, location), *lower = g_ascii_strdown(name, -1);
        if (g_hash_table_add(parts, part_of(location, name)))
            frame->weight = ENTERS_PART;
        if (suggests_keeping(lower) && g_hash_table_add(keeping_parts, part_of(location, name)))
            frame->weight = KEEPS;
    }
}

static void raise_to(struct candidate *frame, enum weight weight)
{
    frame->weight = MAX(frame->weight, weight);
}

/* Where each library is first entered, where each package is last left, and both ends. */
static void weigh_by_place(struct candidate *frames, guint count)
{
    g_autoptr(GHashTable) entered = string_set_new(), left = string_set_new();
    for (guint i = 0; i < count; i++)
        if (g_hash_table_add(entered, library_of(frames[i].location)) && frames[i].location->function)
            raise_to(&frames[i], BORDERS_LIBRARY);
    for (guint i = count; i--;)
        if (frames[i].location->frame->python && g_hash_table_add(left, library_of(frames[i].location)))
            raise_to(&frames[i], g_hash_table_size(left) == 1 ? ESSENTIAL : BORDERS_LIBRARY);
    raise_to(&frames[count - 2], frames[count - 2].location->function ? BORDERS_LIBRARY : REPEATED);
    frames[0].weight = frames[count - 1].weight = ESSENTIAL;
}

static guint distance_from_shown(const struct candidate *frames, guint count, guint index)
{
    guint distance = 1;
    while (distance < count && !(distance <= index && frames[index - distance].shown) &&
           !(index + distance < count && frames[index + distance].shown))
        distance++;
    return distance;
}

/* Of frames that tell as much, the one in the longest gap, and then the innermost. */
static void show_another(struct candidate *frames, guint count)
{
    enum weight most = REPEATED;
    for (guint i = 0; i < count; i++)
        most = frames[i].shown ? most : MAX(most, frames[i].weight);
    guint best = 0, farthest = 0;
    for (guint i = 0; i < count; i++) {
        guint distance =
            !frames[i].shown && frames[i].weight == most ? distance_from_shown(frames, count, i) : 0;
        if (distance && distance >= farthest)
            best = i, farthest = distance;
    }
    frames[best].shown = true;
}

GArray *outline_stack(GPtrArray *stack, guint count)
{
    g_autoptr(GArray) candidates = list_candidates(stack, count);
    struct candidate *frames = (struct candidate *)candidates->data;
    bool shorten = candidates->len > MOST_SHOWN;
    if (shorten) {
        weigh_by_names(frames, candidates->len);
        weigh_by_place(frames, candidates->len);
        for (int shown = 0; shown < MOST_SHOWN; shown++)
            show_another(frames, candidates->len);
    }
    GArray *rows = g_array_new(false, false, sizeof(struct outline_row));
    for (guint i = 0; i < candidates->len; i++)
        if (!shorten || frames[i].shown)
            g_array_append_vals(
                rows, &(struct outline_row){frames[i].location, shorten && i && !frames[i - 1].shown}, 1);
    return rows;
}
