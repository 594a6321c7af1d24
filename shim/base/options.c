#include "shim/base/options.h"

#include "common/folder.h"
#include "shim/base/notice.h"
#include "shim/base/thread.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SAMPLED_CAPTURE = 32 << 20, EXACT_CAPTURE = 512 << 20, SMALLEST_CAPTURE = 64 << 10 };
#define LARGEST_CAPTURE ((uint64_t)2 << 30)

struct options options;

static void read_option(uint64_t *value, const char *name, bool (*parse)(const char *, uint64_t *),
                        const char *choices)
{
    const char *text = variable(name);
    if (text && !parse(text, value))
        notice("%s=%s is not valid and is ignored; use %s", name, text, choices);
}

/* Other tools use names that start with MLEAK_ too, so only one within a slip of the hand is called misspelt.
 */
static bool one_slip_apart(const char *typed, size_t length, const char *known)
{
    size_t known_length = strlen(known), shorter = MIN(length, known_length), front = 0, back = 0;
    while (front < shorter && typed[front] == known[front])
        front++;
    while (front + back < shorter && typed[length - 1 - back] == known[known_length - 1 - back])
        back++;
    size_t differing = MAX(length, known_length) - front - back;
    return differing == 1 || differing == 2;
}

static void notice_misspelt_names(void)
{
#define X(field, name, ...) name,
    static const char *const names[] = {OPTIONS(X) MINE_VARIABLE, "MLEAK_DIR", "MLEAK_RUN"};
#undef X
#define X(field, name, ...) name ", "
    static const char all_names[] = OPTIONS(X) MINE_VARIABLE ", MLEAK_DIR and MLEAK_RUN";
#undef X
    for (char **entry = environ; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        for (size_t i = 0; strncmp(*entry, "MLEAK_", 6) == 0 && i < COUNT_OF(names); i++)
            if (one_slip_apart(*entry, length, names[i]))
                notice("%.*s means nothing; did you mean %s? The variables are %s", (int)length, *entry,
                       names[i], all_names);
    }
}

void options_read(void)
{
#define X(field, name, parse, choices, fallback) \
    options.field = fallback;                    \
    read_option(&options.field, name, parse, choices);
    OPTIONS(X)
#undef X
    const char *mine = variable(MINE_VARIABLE);
    if (mine && is_package_list(mine))
        snprintf(options.own.named, sizeof options.own.named, "%s", mine);
    else if (mine)
        notice(MINE_VARIABLE "=%s is not valid and is ignored; use " PACKAGES_CHOICES, mine);
    notice_misspelt_names();
    if (!options.max_capture)
        options.max_capture = options.exact ? EXACT_CAPTURE : SAMPLED_CAPTURE;
    options.max_capture = MIN(MAX(options.max_capture, SMALLEST_CAPTURE), LARGEST_CAPTURE);
    options.max_capture -= options.max_capture % SMALLEST_CAPTURE; /* whole pages */
}
