/* Tarjan's algorithm, without recursion: a chain may be millions long. */
#include "heap/keepers/components.h"

#include <glib.h>

struct call {
    uint32_t vertex, link;
};

/* In the three arrays, 0 stands for not yet. */
struct tarjan {
    const uint32_t *starts;
    uint32_t *order, *lowest, *components;
    GArray *calls, *open;
    uint32_t entered;
};

static void enter(struct tarjan *tarjan, uint32_t vertex)
{
    struct call call = {vertex, tarjan->starts[vertex]};
    tarjan->order[vertex] = tarjan->lowest[vertex] = ++tarjan->entered;
    g_array_append_val(tarjan->calls, call);
    g_array_append_val(tarjan->open, vertex);
}

static void leave(struct tarjan *tarjan, uint32_t vertex)
{
    g_array_set_size(tarjan->calls, tarjan->calls->len - 1);
    while (tarjan->lowest[vertex] == tarjan->order[vertex] && !tarjan->components[vertex]) {
        tarjan->components[g_array_index(tarjan->open, uint32_t, tarjan->open->len - 1)] = vertex + 1;
        g_array_set_size(tarjan->open, tarjan->open->len - 1);
    }
}

uint32_t *find_components(uint32_t count, const uint32_t *starts, const uint32_t *links)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct call));
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree uint32_t *order = g_new0(uint32_t, count), *lowest = g_new0(uint32_t, count);
    struct tarjan tarjan = {starts, order, lowest, g_new0(uint32_t, count), calls, open, 0};
    for (uint32_t first = 0; first < count; first++) {
        if (!order[first])
            enter(&tarjan, first);
        while (calls->len) {
            struct call *call = &g_array_index(calls, struct call, calls->len - 1);
            if (call->link == starts[call->vertex + 1]) {
                leave(&tarjan, call->vertex);
            } else if (!order[links[call->link]]) {
                enter(&tarjan, links[call->link]);
            } else {
                uint32_t next = links[call->link++];
                if (!tarjan.components[next])
                    lowest[call->vertex] = MIN(lowest[call->vertex], lowest[next]);
            }
        }
    }
    return tarjan.components;
}
