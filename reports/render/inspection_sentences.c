#include "reports/render/inspection.h"
#include "reports/render/keepers.h"
#include "reports/render/sentences.h"

#define USE_THE_SHIM "Start the job with `mleak run`"

void put_live_title(GString *out, const struct live_finding *live)
{
    const struct finding *finding = live->finding;
    put_title(out, finding);
    /* How much of it there was before, and in how many blocks, is not known without a keeper. */
    if (!finding->keepers->len)
        g_string_truncate(out, (gsize)(strrchr(out->str, ':') - out->str));
}

void put_live_no_keeper(GString *out, const struct no_keeper *no_keeper)
{
    static const char *const reasons[NO_KEEPER_COUNT] = {
        [NO_KEEPER_UNREFERENCED] = "No variable or object was seen to keep it, so it may be lost.",
        [NO_KEEPER_WEAK_EVIDENCE] =
            "Its keeper is not known, as no one variable or object was seen to grow with it.",
        [NO_KEEPER_TOO_LARGE] = "Its keeper is not known, as the heap was too large to search."};
    if (reasons[no_keeper->reason])
        g_string_append_printf(out, "%s " USE_THE_SHIM " to see which line it comes from.",
                               reasons[no_keeper->reason]);
    else
        put_no_keeper(out, no_keeper);
}

void put_blind_spot(GString *out, const struct inspected_process *process, enum blind_spot spot)
{
    static const char *const sentences[BLIND_SPOT_COUNT] = {
        [BLIND_ENDED] = "It ended, or became another program, before mleak could tell what grows. A shorter "
                        "--interval needs less time.",
        [BLIND_STOPPED] =
            "It is stopped, so it cannot grow now. mleak has left it so. Continue it with `kill "
            "-CONT`, and inspect it again.",
        [BLIND_MALLOC] =
            "Its blocks cannot be told apart. That takes the malloc of glibc, jemalloc or tcmalloc, in a "
            "program that is linked dynamically. " USE_THE_SHIM ", which sees other mallocs too.",
        [BLIND_OBJECTS] = "Its Python keeps objects in an allocator that mleak cannot list, as free-threaded "
                          "builds do. " USE_THE_SHIM " to see those.",
        [BLIND_GPU] =
            "It uses a GPU. Of that memory, only PyTorch's tensors can be seen from outside. " USE_THE_SHIM
            " to see the rest.",
        [BLIND_TOO_LARGE] =
            "Its heap was too large to search to the end. " USE_THE_SHIM ", which looks while it is small.",
        [BLIND_PAUSE_ENDED] = "The pause ended before all was read, so the rest was read while it ran. Raise "
                              "--max-pause.",
        [BLIND_NO_ROOM] =
            "There was too little free memory for a copy of its heap, so some was read while it "
            "ran. Free some memory, and inspect it again.",
        [BLIND_TORN] =
            "A part of its heap could not be read, as malloc's headers made no sense there. " USE_THE_SHIM
            ".",
        [BLIND_MORE_CHILDREN] = "It has more and more child processes. If they are workers that were still "
                                "starting, inspect it again.",
        [BLIND_OTHER_CHILDREN] =
            "It has child processes that were not inspected. Give each one's id to `mleak "
            "inspect`."};
    if (spot == BLIND_REFUSED) {
        put_untrusted(out, process->refusal);
    } else if (spot == BLIND_UNEXPLAINED) {
        put_pace(g_string_append(out, "Its resident memory grows "), process->unexplained_per_second, false);
        g_string_append(out,
                        ", and no keeper explains that. Suspect a library's own pool, fragmentation, a "
                        "large buffer that is being filled, or growth in bursts. Try a longer --interval, or "
                        "start the job with `mleak run`.");
    } else if (spot == BLIND_PYTHON) {
        g_string_append_printf(out,
                               "The objects of its Python %u.%u cannot be read. That takes a usual build of "
                               "CPython 3.9 to 3.15 that has finished starting. " USE_THE_SHIM
                               " to see which lines allocate.",
                               process->python_version / 100, process->python_version % 100);
    } else {
        g_string_append(out, sentences[spot]);
    }
}
