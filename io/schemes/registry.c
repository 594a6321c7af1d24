#include "io/schemes/registry.h"

#include <stdatomic.h>
#include <string.h>

static struct registration *_Atomic first;

bool registry_add(struct registration *added)
{
    for (struct registration *_Atomic *link = &first;;) {
        struct registration *earlier = NULL;
        if (atomic_compare_exchange_strong(link, &earlier, added))
            return true;
        if (strcmp(earlier->scheme, added->scheme) == 0)
            return false;
        link = &earlier->next;
    }
}

const struct registration *registry_at(size_t index)
{
    const struct registration *each = first;
    for (; each && index; index--)
        each = each->next;
    return each;
}

const struct registration *registration_of(const char *path)
{
    const struct registration *each = first;
    while (each && strncmp(path, each->root, strlen(each->root)) != 0)
        each = each->next;
    return each;
}
