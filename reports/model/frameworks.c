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

const struct keeper_pattern keeper_patterns[] = {
    {"traceback", CAUSE_STORED_EXCEPTION, .is_beyond = true},
    {"*_lru_cache_wrapper", CAUSE_CACHED_FUNCTION, .is_unbounded = true},
    {"*Backward*", CAUSE_AUTOGRAD_GRAPH, .is_beyond = true, .is_native = true},
    {"*FileHandler", CAUSE_LOGGING_HANDLERS, .is_beyond = true},
    {"*StreamHandler", CAUSE_LOGGING_HANDLERS, .is_beyond = true},
    {0},
};

const char *const adding_calls[] = {".append(", ".appendleft(", ".extend(",       ".add(", ".put(",
                                    ".insert(", ".push_back(",  ".emplace_back(", NULL};

const char *const service_arguments[] = {".resource_tracker import", "multiprocessing.forkserver import",
                                         NULL};
