#include "shim/stack/python_lines.h"

#include <stdbool.h>

/* Up to 3.9: pairs of (bytes, lines) to advance by. */
static void seek_by_increments(const uint8_t *table, size_t length, long offset, struct line_cursor *cursor)
{
    for (; cursor->at + 1 < length && cursor->covered + table[cursor->at] <= offset; cursor->at += 2) {
        cursor->covered += table[cursor->at];
        cursor->line += (int8_t)table[cursor->at + 1];
    }
}

/* 3.10: pairs of (bytes covered, change of line). */
static void seek_by_ranges(const uint8_t *table, size_t length, long offset, struct line_cursor *cursor)
{
    enum { NO_LINE = -128 };
    for (; cursor->at + 1 < length && cursor->covered <= offset; cursor->at += 2) {
        cursor->covered += table[cursor->at];
        if ((int8_t)table[cursor->at + 1] != NO_LINE)
            cursor->line += (int8_t)table[cursor->at + 1];
    }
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
static void seek_by_locations(const uint8_t *table, size_t length, long offset, struct line_cursor *cursor)
{
    enum { ENTRY = 128, ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    while (cursor->at < length && cursor->covered <= offset) {
        uint8_t first = table[cursor->at++];
        if (!(first & ENTRY))
            continue;
        int form = first >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            cursor->line += signed_varint(table + cursor->at, length - cursor->at);
        else if (form >= ONE_LINE && form < NO_COLUMNS)
            cursor->line += form - ONE_LINE;
        cursor->covered += 2L * (first % 8 + 1);
    }
}

void python_seek_line(unsigned version, const uint8_t *table, size_t length, long offset,
                      struct line_cursor *cursor)
{
    if (version < 310)
        seek_by_increments(table, length, offset, cursor);
    else if (version == 310)
        seek_by_ranges(table, length, offset, cursor);
    else
        seek_by_locations(table, length, offset, cursor);
}
