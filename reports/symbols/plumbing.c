#include "reports/symbols/plumbing.h"

static const char *const runtime_modules[] = {"libc.so*",
                                              "libc-2*",
                                              "libpthread*",
                                              "libstdc++*",
                                              "libc++*",
                                              "libgcc_s*",
                                              "libffi*",
                                              "ld-*",
                                              "libcuda.so*",
                                              "libcudart*",
                                              "libmleak_alloc.so*",
                                              "libmleak_torch_cpu.so",
                                              NULL};

static const char *const plumbing_functions[] = {
    /* Wrappers of the allocator */
    "*alloc", "*alloc0", "*alloc_n", "*alloc_cpu", "*_alloc_aligned", "*::allocate", "*strdup", "*strndup",
    "operator new*", "*AlignedMalloc", "*::AllocateRaw",
    /* The CUDA runtime, linked statically, and the insides of pools */
    "cudaMalloc*", "cudaHostAlloc", "cuda*Create*", "libcudart_static_*", "__cudart*", "cudart::*",
    "c10::cuda::CUDACachingAllocator::*", "mleak_tell_", "mleak_pool_*",
    /* The C++ library's templates, and the start of the program */
    "std::*", "__gnu_cxx::*", "_start",
    /* Bindings and dispatchers */
    "pybind11::*", "nanobind::*", "__Pyx_*", "c10::impl::*", "c10::Dispatcher::*", "c10::KernelFunction::*",
    "c10::callUnboxed*", "c10::intrusive_ptr*", "c10::make_*", "at::_ops::*", "at::(anonymous namespace)::*",
    "at::redispatch::*", "at::detail::*", "torch::autograd::VariableType::*", "torch::ADInplaceOrView::*",
    NULL};

static const char *const plumbing_python[] = {"_call_impl", "_wrapped_call_impl", "_call_with_frames_removed",
                                              "wrapper",    "error_handler",      "decorate_context",
                                              NULL};

static bool matches_any(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, text))
            return true;
    return false;
}

bool is_native_plumbing(const struct module *module, const char *function)
{
    if (module && (module->is_interpreter || matches_any(runtime_modules, module->name) ||
                   strstr(module->path, "/lib-dynload/")))
        return true;
    return function && matches_any(plumbing_functions, function);
}

bool is_python_plumbing(const struct frame *frame)
{
    return !frame->is_users &&
           (g_str_has_prefix(frame->file, "<frozen") || matches_any(plumbing_python, frame->function));
}
