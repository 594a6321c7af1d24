#include "reports/model/frameworks.h"

#include <stddef.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

const struct hidden_pool hidden_pools[] = {
    {.framework = "JAX",
     .paths = LIST("/jax/__init__.py", "/jax/_src/", "/jaxlib/", "/jax_plugins/", "xla_cuda_plugin",
                   "xla_extension", "pjrt_c_api_gpu_plugin", "libjax_common"),
     .variable = "XLA_PYTHON_CLIENT_ALLOCATOR",
     .unpooled = LIST("platform", "cuda_async")},
    {0},
};

const char *const service_arguments[] = {".resource_tracker import", "multiprocessing.forkserver import",
                                         NULL};
