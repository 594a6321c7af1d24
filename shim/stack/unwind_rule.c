/* libunwind's remote interface is shown a frame whose registers hold symbols instead of addresses, and a
 * memory in which every load from one yields a new symbol. After one step, the caller's registers spell out
 * how they were computed. It reads nothing but through us, so it needs no loader lock and cannot fault. */
#include "shim/stack/unwind_rule.h"

#include "common/beside.h"
#include "shim/base/arch.h"
#include "shim/base/symbols.h"
#include "shim/base/thread.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define QUOTE(name) #name
#define SYMBOL_NAME(macro) MLEAK_BUNDLE_PREFIX QUOTE(macro)

/* A symbol is a range of 4 GiB where no code is ever mapped; offsets count from its middle. */
enum { SYMBOL_SP = 0x20, SYMBOL_FP, SYMBOL_UNKNOWN, SYMBOL_FIRST_LOAD, SYMBOL_END = 0x40 };
#define SYMBOL(kind) ((uintptr_t)(kind) << 32 | 0x80000000u)
#define KIND_OF(value) ((value) >> 32)
#define OFFSET_OF(value) ((int32_t)((value)-SYMBOL(KIND_OF(value))))

static const struct unwind_rule frame_pointer_chain = {
    .pc = {FROM_FP, 1, 8, 0}, .sp = {FROM_FP, 0, 16, 0}, .fp = {FROM_FP, 1, 0, 0}};

/* Exported for perf and gdb, but declared in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);

static struct {
    __typeof__(&unw_init_remote) init;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_reg;
    __typeof__(&search_unwind_table) search;
    unw_addr_space_t space;
    bool usable;
} library;

static struct question {
    const struct module *module; /* non-NULL while libunwind runs */
    uintptr_t address;
    bool has_table_entry;
    uintptr_t loaded_from[SYMBOL_END - SYMBOL_FIRST_LOAD];
    size_t load_count;
} question;

static int forks_under_way;

#define UNUSED __attribute__((unused))

static int access_memory(UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         UNUSED void *data)
{
    if (write)
        return -UNW_EINVAL;
    if (module_segment_at(question.module, address) && address % sizeof *value == 0) {
        *value = *(const unw_word_t *)address;
        return 0;
    }
    if (KIND_OF(address) < SYMBOL_SP || KIND_OF(address) >= SYMBOL_END ||
        question.load_count == COUNT_OF(question.loaded_from))
        return -UNW_EINVAL;
    question.loaded_from[question.load_count] = address;
    *value = SYMBOL(SYMBOL_FIRST_LOAD + question.load_count++);
    return 0;
}

static int access_register(UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                           UNUSED void *data)
{
    *value = number == LIBUNWIND_PC ? question.address
                                    : SYMBOL(number == UNW_REG_SP                ? SYMBOL_SP
                                             : number == LIBUNWIND_FRAME_POINTER ? SYMBOL_FP
                                                                                 : SYMBOL_UNKNOWN);
    return write ? -UNW_EREADONLYREG : 0;
}

/* The start of .eh_frame_hdr, in the one form that linkers write. */
struct table_header {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
};

static const struct table_header *find_table(const struct module *module)
{
    enum { RELATIVE_INT32 = 0x1b, UINT32 = 0x03, TABLE_RELATIVE_INT32 = 0x3b };
    for (size_t i = 0; i < module->segment_count; i++) {
        const struct table_header *table = (const void *)(module->bias + module->segments[i].p_vaddr);
        if (module->segments[i].p_type == PT_GNU_EH_FRAME && module_segment_at(module, (uintptr_t)table) &&
            table->version == 1 && table->frames_encoding == RELATIVE_INT32 &&
            table->count_encoding == UINT32 && table->entry_encoding == TABLE_RELATIVE_INT32)
            return table;
    }
    return NULL;
}

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *procedure,
                          int with_rules, void *data)
{
    const struct table_header *table = find_table(question.module);
    if (!table || !module_contains(question.module, address))
        return -UNW_ENOINFO;
    unw_dyn_info_t where = {.start_ip = question.module->start,
                            .end_ip = question.module->end,
                            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                            .u.rti = {.segbase = (uintptr_t)table,
                                      .table_len = table->count,
                                      .table_data = (uintptr_t)(table + 1)}};
    int result = library.search(space, address, &where, procedure, with_rules, data);
    question.has_table_entry |= result == 0;
    return result;
}

static void release_procedure(UNUSED unw_addr_space_t space, UNUSED unw_proc_info_t *procedure,
                              UNUSED void *data)
{
}

static int find_registered_code(UNUSED unw_addr_space_t space, UNUSED unw_word_t *list, UNUSED void *data)
{
    return -UNW_ENOINFO;
}

/* Privately, or its _Unwind_* would take the place of libgcc's and break C++ exceptions. By a full path
 * first, because the program's own search path may lead to another version. */
static void *load(const char *built_with)
{
    const char *name = basename(built_with);
    char beside[PATH_MAX];
    bool is_beside = path_beside(name, beside) && access(beside, R_OK) == 0;
    void *handle = dlopen(is_beside ? beside : built_with, RTLD_NOW | RTLD_LOCAL);
    if (!handle && !(handle = dlopen(name, RTLD_NOW | RTLD_LOCAL)))
        clear_loader_error();
    return handle;
}

bool unwind_rules_start(void)
{
    static unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                        .put_unwind_info = release_procedure,
                                        .get_dyn_info_list_addr = find_registered_code,
                                        .access_mem = access_memory,
                                        .access_reg = access_register};
    void *handle = load(MLEAK_LIBUNWIND_PATH) ? load(MLEAK_LIBUNWIND_REMOTE_PATH) : NULL;
    if (!handle)
        return false;
#define FIND(macro) ((__typeof__(&(macro)))find_symbol(handle, SYMBOL_NAME(macro)))
    __typeof__(&unw_create_addr_space) create_space = FIND(unw_create_addr_space);
    __typeof__(&unw_set_caching_policy) set_caching_policy = FIND(unw_set_caching_policy);
    library.init = FIND(unw_init_remote);
    library.step = FIND(unw_step);
    library.get_reg = FIND(unw_get_reg);
    library.search = FIND(search_unwind_table);
    if (!create_space || !set_caching_policy || !library.init || !library.step || !library.get_reg ||
        !library.search || !(library.space = create_space(&accessors, 0)))
        return false;
    this_thread.in_libunwind = true; /* denies it the pipe that it would keep open */
    library.usable = set_caching_policy(library.space, UNW_CACHE_NONE) == 0;
    this_thread.in_libunwind = false;
    return library.usable;
}

static struct register_rule rule_of_register(unw_cursor_t *cursor, unw_regnum_t number)
{
    unw_word_t value;
    if (library.get_reg(cursor, number, &value) != 0)
        return (struct register_rule){.base = FROM_NOTHING};
    int32_t offsets[3] = {0}; /* outermost first */
    uint8_t loads = 0;
    for (; loads < 2 && KIND_OF(value) - SYMBOL_FIRST_LOAD < question.load_count; loads++) {
        offsets[loads] = OFFSET_OF(value);
        value = question.loaded_from[KIND_OF(value) - SYMBOL_FIRST_LOAD];
    }
    if ((KIND_OF(value) != SYMBOL_SP && KIND_OF(value) != SYMBOL_FP) || (loads == 2 && offsets[0]))
        return (struct register_rule){.base = FROM_NOTHING};
    return (struct register_rule){KIND_OF(value) == SYMBOL_SP ? FROM_SP : FROM_FP, loads, OFFSET_OF(value),
                                  loads ? offsets[loads - 1] : 0};
}

static struct unwind_rule ask_libunwind(void)
{
    unw_cursor_t cursor;
    int stepped = library.init(&cursor, library.space, &question) == 0 ? library.step(&cursor) : -1;
    if (!question.has_table_entry)
        return frame_pointer_chain;
    if (stepped <= 0)
        return (struct unwind_rule){0};
    return (struct unwind_rule){rule_of_register(&cursor, UNW_REG_IP), rule_of_register(&cursor, UNW_REG_SP),
                                rule_of_register(&cursor, LIBUNWIND_FRAME_POINTER)};
}

/* Not for ever: the forking thread may be waiting for an allocator's lock that this thread holds. */
static bool wait_for_forks(void)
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

bool unwind_rule_for(uintptr_t address, const struct module *module, struct unwind_rule *rule)
{
    *rule = frame_pointer_chain;
    if (!module || !library.usable)
        return true;
    if (!wait_for_forks())
        return false;
    question = (struct question){.module = module, .address = address};
    *rule = ask_libunwind();
    question.module = NULL;
    return true;
}

void unwind_rules_begin_fork(void)
{
    this_thread.forking = true;
    __atomic_fetch_add(&forks_under_way, 1, __ATOMIC_RELEASE);
}

void unwind_rules_end_fork(bool in_child)
{
    if (in_child) {
        forks_under_way = 0;
        library.usable &= !question.module; /* a bare clone gave no warning */
    } else if (this_thread.forking) {
        __atomic_fetch_sub(&forks_under_way, 1, __ATOMIC_RELEASE);
    }
    this_thread.forking = false;
}
