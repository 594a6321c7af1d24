#include "heap/graph/tensors.h"

static const struct tensor_class classes[] = {
    {"c10::TensorImpl", .sure_words = 9, .owns_no_more = true},
    {"c10::StorageImpl", .sure_words = 6, .owns_no_more = true, .is_storage = true},
    {"c10::VariableVersion::VersionCounter", .owns_no_more = true},
    {"torch::autograd::*Meta", .sure_words = 8},
    /* It refers to a parameter, which refers back to it only weakly. */
    {"torch::autograd::AccumulateGrad", .owns_no_more = true},
    {"torch::autograd::*", .is_autograd_node = true}};

/* The pattern has at most one star. GLib would compile it anew for every block. */
static bool fits(const char *pattern, const char *name)
{
    size_t head = strcspn(pattern, "*");
    if (strncmp(pattern, name, head) != 0)
        return false;
    return pattern[head] ? g_str_has_suffix(name + head, pattern + head + 1) : !name[head];
}

const struct tensor_class *tensor_class_of(struct job *job, uintptr_t block)
{
    const char *name = native_class_of(job->names, memory_word(job->memory, block));
    if (!name || (!strstr(name, "c10::") && !strstr(name, "torch::autograd::")))
        return NULL;
    for (size_t row = 0; row < G_N_ELEMENTS(classes); row++)
        if (fits(classes[row].name, name))
            return &classes[row];
    return NULL;
}

bool is_shared_by_all_arrays(struct job *job, uintptr_t block)
{
    static const char *const shared[] = {"xla::*Client",
                                         "xla::*Device",
                                         "xla::LocalDeviceState",
                                         "xla::PjRtCApiMemory",
                                         "xla::ifrt::*Memory",
                                         "xla::*MemorySpace",
                                         "xla::*WorkRunner",
                                         "tsl::BFCAllocator",
                                         "stream_executor::*Adapter",
                                         "stream_executor::*Executor",
                                         "stream_executor::*Stream"};
    const char *name = native_class_of(job->names, memory_word(job->memory, block));
    for (size_t row = 0; name && row < G_N_ELEMENTS(shared); row++)
        if (fits(shared[row], name))
            return true;
    return false;
}

static bool is_attribute_named(const struct job *job, const struct cpython_reference *reference,
                               const char *name)
{
    char its[CPYTHON_NAME_SIZE] = "";
    if (reference->via == CPYTHON_VIA_ATTRIBUTE)
        cpython_reference_name(&job->python, reference, its, sizeof its);
    return strcmp(its, name) == 0;
}

bool is_optimizers_way_to_parameters(struct job *job, const struct cpython_reference *reference)
{
    const struct cpython_type *key =
        reference->via == CPYTHON_VIA_KEY ? job_type_of(job, reference->target) : NULL;
    return key ? fits(PARAMETER_TYPES, key->name) : is_attribute_named(job, reference, "param_groups");
}

struct optimizer_search {
    const struct job *job;
    uintptr_t state;
    bool has_groups;
};

static bool note_attribute(const struct cpython_reference *reference, void *context)
{
    struct optimizer_search *search = context;
    search->has_groups |= is_attribute_named(search->job, reference, "param_groups");
    if (is_attribute_named(search->job, reference, "state"))
        search->state = reference->target;
    return true;
}

/* An optimizer's class may have any name. */
uintptr_t state_of_optimizer(const struct job *job, uintptr_t object, const struct cpython_type *type)
{
    struct optimizer_search search = {job, 0, false};
    cpython_visit_references(&job->python, object, type, 1, note_attribute, &search);
    return search.has_groups ? search.state : 0;
}
