#include "common/values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Not strtod, whose decimal point depends on the traced program's locale. */
static const char *read_number(const char *text, bool allow_fraction, double *number)
{
    bool any = false;
    *number = 0;
    for (text = skip_spaces(text); isdigit((unsigned char)*text); text++, any = true)
        *number = *number * 10 + (*text - '0');
    if (allow_fraction && *text == '.') {
        double place = 1;
        for (text++; isdigit((unsigned char)*text); text++, any = true) {
            place /= 10;
            *number += place * (*text - '0');
        }
    }
    return any ? skip_spaces(text) : NULL;
}

static bool accept_number(const char *rest, double number, uint64_t *result)
{
    if (!rest || *skip_spaces(rest) || number < 1 || number > 0x1p62)
        return false;
    *result = (uint64_t)number;
    return true;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    double number;
    text = read_number(text, true, &number);
    if (!text)
        return false;
    const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
    if (prefix) {
        number *= (double)((uint64_t)1024 << 10 * (prefix - prefixes));
        text += tolower((unsigned char)text[1]) == 'i' ? 2 : 1;
    }
    if (tolower((unsigned char)*text) == 'b')
        text++;
    return accept_number(text, number, bytes);
}

bool parse_count(const char *text, uint64_t *count)
{
    double number;
    const char *rest = read_number(text, false, &number);
    return accept_number(rest, number, count);
}

bool parse_switch(const char *text, uint64_t *on)
{
    if (strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        return false;
    *on = text[0] == '1';
    return true;
}
