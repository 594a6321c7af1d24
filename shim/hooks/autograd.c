/* Counts PyTorch's backward passes, each of which enters torch::autograd::Engine::execute. */
#include "shim/hooks/originals.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"

#define EXECUTE \
    "_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_"
#define CURRENT_PASS "_ZN5torch8autograd25get_current_graph_task_idEv"
#define LIBRARY "libtorch_cpu.so"

/* Checkpointing starts passes within a pass. The engine knows which one a thread is working for, also on its
 * own threads and after an exception. Before PyTorch 2.0 it does not tell. */
static bool is_within_pass(const void *engine)
{
    static struct originals originals = {.name = CURRENT_PASS, .libraries = {LIBRARY}};
    int (*current_pass)(void) = (int (*)(void))original_for(&originals, engine);
    return current_pass && current_pass() != -1;
}

/* For autograd_entry.S. Returns the function to go on to. */
__attribute__((used)) void *before_backward_pass(const void *engine);

void *before_backward_pass(const void *engine)
{
    static struct originals originals = {.name = EXECUTE, .libraries = {LIBRARY}};
    if (!is_within_pass(engine) && tracker_enter()) {
        tracker_backward_pass();
        tracker_leave();
    }
    return original_for(&originals, engine);
}
