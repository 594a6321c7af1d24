#include "reports/model/frameworks.h"

#include "capture/codes.h"
#include "reports/model/stack.h"
#include "reports/support/text.h"

#include <glib.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

const struct hidden_pool hidden_pools[] = {
    {.framework = "JAX",
     .paths = LIST("/jax/__init__.py", "/jax/_src/", "/jaxlib/", "/jax_plugins/", "xla_cuda_plugin",
                   "xla_extension", "pjrt_c_api_gpu_plugin", "libjax_common"),
     .name = "jax",
     .variable = "XLA_PYTHON_CLIENT_ALLOCATOR",
     .unpooled = LIST("platform", "cuda_async")},
    {.framework = "CuPy",
     .paths = LIST("/cupy/cuda/memory."),
     .unseen_setting = MLEAK_SETTING_CUPY_UNSEEN,
     .call = "mleak.allocator.use_for_cupy()"},
    {0},
};

/* PyTorch needs no row for training, as the shim counts its backward passes. */
static const struct telling_frame {
    unsigned shows;
    const char *const *paths;     /* parts of its file's */
    const char *const *functions; /* or NULL for all */
} telling_frames[] = {
    {SHOWS_TRAINING, LIST("/keras/", "/tf_keras/"),
     LIST("fit", "fit_generator", "fit_loop", "train_on_batch", "apply_gradients")},
    {SHOWS_TRAINING, LIST("/tensorflow/python/eager/backprop.py"), LIST("gradient")},
    {SHOWS_TRAINING, LIST("/jax/_src/api.py"), LIST("value_and_grad_f")},
    {SHOWS_TRAINING, LIST("/optax/"), LIST("apply_updates")},
    {SHOWS_TRAINING, LIST("/sklearn/"), LIST("partial_fit")},
    {SHOWS_EVENT_LOOP, LIST("/asyncio/runners.py", "/asyncio/base_events.py"), LIST("run", "run_forever")},
    {SHOWS_TEARDOWN, LIST("/asyncio/runners.py"), LIST("_cancel_all_tasks")},
    {SHOWS_TEARDOWN, LIST("/IPython/core/interactiveshell.py"), LIST("_atexit_once", "atexit_operations")},
    {SHOWS_TEARDOWN, LIST("/shutil.py"), LIST("rmtree")},
    /* joblib changes the number of tasks in a batch as it goes, so a worker's turns are no steps. */
    {SHOWS_BATCHES, LIST("/joblib/externals/loky/process_executor.py"), LIST("_process_worker")},
    {SHOWS_RAY_CONNECTION, LIST("/ray/_private/worker.py"), LIST("connect")},
    /* A call to one of these builds what it returns, such as a forest's trees or a table's rows. */
    {SHOWS_RESULT,
     .paths = LIST("-packages/sklearn/", "-packages/xgboost/", "-packages/lightgbm/", "-packages/pandas/",
                   "-packages/pyarrow/", "-packages/numpy/", "-packages/scipy/", "/json/decoder.py")},
};

unsigned what_frame_shows(const char *file, const char *function)
{
    unsigned shows = 0;
    for (const struct telling_frame *row = telling_frames;
         row < telling_frames + G_N_ELEMENTS(telling_frames); row++)
        if (contains_any(file, row->paths) && (!row->functions || g_strv_contains(row->functions, function)))
            shows |= row->shows;
    return shows;
}

const char *const adding_calls[] = {".append(", ".appendleft(", ".extend(",       ".add(", ".put(",
                                    ".insert(", ".push_back(",  ".emplace_back(", NULL};

const char *const service_arguments[] = {".resource_tracker import",
                                         "multiprocessing.forkserver import",
                                         "/ray/_private/workers/default_worker.py",
                                         "/ray/dashboard/agent.py",
                                         "/ray/_private/runtime_env/agent/main.py",
                                         NULL};
