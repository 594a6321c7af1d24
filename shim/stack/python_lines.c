#include "shim/stack/python_lines.h"

#include <stdbool.h>

/* Up to 3.9: pairs of (bytes, lines) to advance by. */
static int line_from_increments(const uint8_t *table, size_t length, int line, long offset)
{
    for (size_t at = 0; at + 1 < length && (offset -= table[at]) >= 0; at += 2)
        line += (int8_t)table[at + 1];
    return line;
}

/* 3.10: pairs of (bytes covered, change of line). */
static int line_from_ranges(const uint8_t *table, size_t length, int line, long offset)
{
    enum { NO_LINE = -128 };
    for (size_t at = 0; at + 1 < length && offset >= 0; offset -= table[at], at += 2)
        if ((int8_t)table[at + 1] != NO_LINE)
            line += (int8_t)table[at + 1];
    return line;
}

static int signed_varint(const uint8_t *table, size_t length)
{
    enum { MORE = 64, BITS = 6 };
    unsigned value = 0;
    bool more = true;
    for (size_t at = 0; more && at < length && at * BITS < 32; at++) {
        value |= (unsigned)(table[at] % MORE) << (at * BITS);
        more = table[at] & MORE;
    }
    return value & 1 ? -(int)(value / 2) : (int)(value / 2);
}

/* From 3.11: each entry starts with the only kind of byte that has its top bit set. */
static int line_from_locations(const uint8_t *table, size_t length, int line, long offset)
{
    enum { ENTRY = 128, ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    for (size_t at = 0; at < length && offset >= 0; at++) {
        if (!(table[at] & ENTRY))
            continue;
        int form = table[at] >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_varint(table + at + 1, length - at - 1);
        else if (form >= ONE_LINE && form < NO_COLUMNS)
            line += form - ONE_LINE;
        offset -= 2L * (table[at] % 8 + 1);
    }
    return line;
}

int python_line(unsigned version, const uint8_t *table, size_t length, int first_line, long offset)
{
    if (version < 310)
        return line_from_increments(table, length, first_line, offset);
    return (version == 310 ? line_from_ranges : line_from_locations)(table, length, first_line, offset);
}
