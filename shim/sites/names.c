#include "shim/sites/names.h"

#include "shim/base/thread.h"
#include "shim/writer/writer.h"

void site_add_name(struct mleak_site *site, const char *name)
{
    size_t length = strlen(name);
    if (length >= MLEAK_NAME_SIZE) { /* the end of a path says the most */
        name += length - (MLEAK_NAME_SIZE - 1);
        length = MLEAK_NAME_SIZE - 1;
    }
    if (!site->names) {
        uint32_t tag = 0;
        if (!(site->names = capture_append(MLEAK_RECORD_NAMES, &tag, sizeof tag, sizeof(struct mleak_names))))
            return;
    }
    struct mleak_names *names = RECORD(names, site->names);
    memcpy(names->examples[names->seen ? 1 + (names->seen - 1) % (MLEAK_NAME_EXAMPLES - 1) : 0], name,
           length + 1);
    if (!names->seen++)
        names->common_prefix = names->common_suffix = (uint32_t)length;
    const char *first = names->examples[0], *first_end = first + strlen(first);
    uint32_t prefix = 0, suffix = 0;
    while (prefix < names->common_prefix && first[prefix] == name[prefix])
        prefix++;
    while (suffix < MIN(names->common_suffix, length) &&
           *(first_end - 1 - suffix) == name[length - 1 - suffix])
        suffix++;
    names->common_prefix = prefix;
    names->common_suffix = suffix;
}
