/* libunwind is shown a frame whose registers hold symbols instead of addresses, and a memory in which every
 * load yields a new symbol. After one step, the caller's registers spell out how they were computed. */
#include "shim/stack/recipe.h"

#include "shim/base/arch.h"
#include "shim/base/aside.h"
#include "shim/base/thread.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <sys/syscall.h>
#include <unistd.h>

#define QUOTE(name) #name
#define SYMBOL_NAME(macro) QUOTE(macro)

/* A symbol is a range of 4 GiB where no code is ever mapped; offsets count from its middle. */
enum { SYMBOL_SP = 0x20, SYMBOL_FP, SYMBOL_UNKNOWN, SYMBOL_FIRST_LOAD, SYMBOL_END = 0x40 };
#define SYMBOL(kind) ((uintptr_t)(kind) << 32 | 0x80000000u)
#define KIND_OF(value) ((value) >> 32)
#define OFFSET_OF(value) ((int32_t)((value)-SYMBOL(KIND_OF(value))))

static const struct recipe frame_pointer_chain = {
    .pc = {FROM_FP, 1, 8, 0}, .sp = {FROM_FP, 0, 16, 0}, .fp = {FROM_FP, 1, 0, 0}};

static struct {
    __typeof__(&unw_init_local) init_local;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_reg;
    __typeof__(&unw_get_proc_info_by_ip) find_procedure;
    __typeof__(((unw_accessors_t *)0)->access_mem) access_memory;
    unw_addr_space_t space;
    bool usable;
} library;

static struct {
    const struct module *module; /* non-NULL while libunwind runs */
    uintptr_t loaded_from[SYMBOL_END - SYMBOL_FIRST_LOAD];
    size_t load_count;
} question;

static int forks_under_way;

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *cursor)
{
    if (!this_thread.in_libunwind) /* the program uses libunwind too */
        return library.access_memory(space, address, value, write, cursor);
    if (write)
        return -UNW_EREADONLYREG;
    if (KIND_OF(address) >= SYMBOL_SP && KIND_OF(address) < SYMBOL_END) {
        if (question.load_count == COUNT_OF(question.loaded_from))
            return -UNW_EINVAL;
        question.loaded_from[question.load_count] = address;
        *value = SYMBOL(SYMBOL_FIRST_LOAD + question.load_count++);
        return 0;
    }
    /* What remains is the context that we gave it, or the module's code. */
    if (!aside_contains(address) && !module_contains(question.module, address))
        return -UNW_EINVAL;
    memcpy(value, (const void *)address, sizeof *value);
    return 0;
}

bool recipes_start(void)
{
    /* Privately, or its _Unwind_* would take the place of libgcc's and break C++ exceptions. */
    void *handle = dlopen(MLEAK_LIBUNWIND_PATH, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        handle = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        dlerror();
        return false;
    }
#define FIND(macro) ((__typeof__(&(macro)))dlsym(handle, SYMBOL_NAME(macro)))
    __typeof__(&unw_get_accessors) get_accessors = FIND(unw_get_accessors);
    __typeof__(&unw_set_caching_policy) set_caching_policy = FIND(unw_set_caching_policy);
    unw_addr_space_t *space = FIND(unw_local_addr_space);
    library.init_local = FIND(unw_init_local);
    library.step = FIND(unw_step);
    library.get_reg = FIND(unw_get_reg);
    library.find_procedure = FIND(unw_get_proc_info_by_ip);
    if (dlerror() || !space || !get_accessors || !set_caching_policy)
        return false;
    this_thread.in_libunwind = true; /* denies it the pipe that it would keep open */
    library.space = *space;
    set_caching_policy(library.space, UNW_CACHE_NONE);
    unw_accessors_t *accessors = get_accessors(library.space);
    library.access_memory = accessors->access_mem;
    accessors->access_mem = access_memory;
    this_thread.in_libunwind = false;
    library.usable = true;
    return true;
}

static struct formula formula_of(unw_cursor_t *cursor, unw_regnum_t number)
{
    unw_word_t value;
    if (library.get_reg(cursor, number, &value) != 0)
        return (struct formula){FROM_NOTHING};
    int32_t offsets[3] = {0}; /* outermost first */
    uint8_t loads = 0;
    for (; loads < 2 && KIND_OF(value) - SYMBOL_FIRST_LOAD < question.load_count; loads++) {
        offsets[loads] = OFFSET_OF(value);
        value = question.loaded_from[KIND_OF(value) - SYMBOL_FIRST_LOAD];
    }
    if ((KIND_OF(value) != SYMBOL_SP && KIND_OF(value) != SYMBOL_FP) || (loads == 2 && offsets[0]))
        return (struct formula){FROM_NOTHING};
    return (struct formula){KIND_OF(value) == SYMBOL_SP ? FROM_SP : FROM_FP, loads, OFFSET_OF(value),
                            loads ? offsets[loads - 1] : 0};
}

static struct recipe ask_libunwind(uintptr_t address)
{
    unw_context_t context = {0};
    unw_cursor_t cursor;
    unw_proc_info_t procedure;
    /* It takes the pc for a return address, and looks one byte back. */
    struct registers symbols = {address + 1, SYMBOL(SYMBOL_SP), SYMBOL(SYMBOL_FP)};
    write_context(&context, &symbols, SYMBOL(SYMBOL_UNKNOWN));
    if (library.find_procedure(library.space, address, &procedure, NULL) != 0 ||
        library.init_local(&cursor, &context) != 0)
        return frame_pointer_chain;
    if (library.step(&cursor) <= 0)
        return (struct recipe){0};
    return (struct recipe){formula_of(&cursor, UNW_REG_IP), formula_of(&cursor, UNW_REG_SP),
                           formula_of(&cursor, LIBUNWIND_FRAME_POINTER)};
}

/* Not for ever: the forking thread may be waiting for an allocator's lock that this thread holds. */
static bool outwait_forks(void)
{
    enum { MILLISECONDS = 50 };
    for (int waited = 0; __atomic_load_n(&forks_under_way, __ATOMIC_ACQUIRE) > this_thread.forking;
         waited++) {
        if (waited == MILLISECONDS)
            return false;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return true;
}

bool recipe_for(uintptr_t address, const struct module *module, struct recipe *recipe)
{
    *recipe = frame_pointer_chain;
    if (!module || !library.usable)
        return true;
    if (!outwait_forks())
        return false;
    question.module = module;
    question.load_count = 0;
    this_thread.in_libunwind = true;
    *recipe = ask_libunwind(address);
    this_thread.in_libunwind = false;
    question.module = NULL;
    return true;
}

const struct module *recipe_module_in_question(void)
{
    return question.module;
}

void recipes_begin_fork(void)
{
    this_thread.forking = true;
    __atomic_fetch_add(&forks_under_way, 1, __ATOMIC_RELEASE);
}

void recipes_end_fork(bool in_child)
{
    if (in_child) {
        forks_under_way = 0;
        library.usable &= !question.module; /* a bare clone gave no warning */
    } else if (this_thread.forking) {
        __atomic_fetch_sub(&forks_under_way, 1, __ATOMIC_RELEASE);
    }
    this_thread.forking = false;
}
