#include "shim/base/executable.h"

#include <link.h>
#include <string.h>

bool executable_names(const char *symbol)
{
    const struct link_map *program = _r_debug.r_map;
    uintptr_t names = 0, length = 0;
    for (const ElfW(Dyn) *entry = program ? program->l_ld : NULL; entry && entry->d_tag; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ)
            length = entry->d_un.d_val;
    }
    /* The loader relocates the section in place, unless it is read-only. */
    if (names && names < program->l_addr)
        names += program->l_addr;
    return names && memmem((const char *)names, length, symbol, strlen(symbol) + 1);
}
