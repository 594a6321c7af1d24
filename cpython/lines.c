#include "cpython/lines.h"

enum { LONGEST_TABLE = 1 << 26 }; /* another thread's code may be freed while it is read */

struct table {
    struct cpython_memory memory;
    uintptr_t data;
    size_t length;
};

static uint8_t byte_at(const struct table *table, size_t at)
{
    return CPYTHON_READ(uint8_t, &table->memory, table->data + at);
}

/* Up to 3.9: pairs of (bytes, lines) to advance by. */
static void seek_by_increments(const struct table *table, long offset, struct line_cursor *cursor)
{
    for (; cursor->at + 1 < table->length && cursor->covered + byte_at(table, cursor->at) <= offset;
         cursor->at += 2) {
        cursor->covered += byte_at(table, cursor->at);
        cursor->line += (int8_t)byte_at(table, cursor->at + 1);
    }
}

/* 3.10: pairs of (bytes covered, change of line). */
static void seek_by_ranges(const struct table *table, long offset, struct line_cursor *cursor)
{
    enum { NO_LINE = -128 };
    for (; cursor->at + 1 < table->length && cursor->covered <= offset; cursor->at += 2) {
        cursor->covered += byte_at(table, cursor->at);
        if ((int8_t)byte_at(table, cursor->at + 1) != NO_LINE)
            cursor->line += (int8_t)byte_at(table, cursor->at + 1);
    }
}

static int signed_varint(const struct table *table, size_t start)
{
    enum { MORE = 64, BITS = 6 };
    unsigned value = 0;
    bool more = true;
    for (size_t at = 0; more && start + at < table->length && at * BITS < 32; at++) {
        value |= (unsigned)(byte_at(table, start + at) % MORE) << (at * BITS);
        more = byte_at(table, start + at) & MORE;
    }
    return value & 1 ? -(int)(value / 2) : (int)(value / 2);
}

/* From 3.11: each entry starts with the only kind of byte that has its top bit set. */
static void seek_by_locations(const struct table *table, long offset, struct line_cursor *cursor)
{
    enum { ENTRY = 128, ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    while (cursor->at < table->length && cursor->covered <= offset) {
        uint8_t first = byte_at(table, cursor->at++);
        if (!(first & ENTRY))
            continue;
        int form = first >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            cursor->line += signed_varint(table, cursor->at);
        else if (form >= ONE_LINE && form < NO_COLUMNS)
            cursor->line += form - ONE_LINE;
        cursor->covered += 2L * (first % 8 + 1);
    }
}

struct line_cursor cpython_first_line(const struct cpython *python, uintptr_t code)
{
    return (struct line_cursor){.line = CPYTHON_FIELD(int, python, code, code.first_line)};
}

void cpython_seek_line(const struct cpython *python, uintptr_t code, long offset, struct line_cursor *cursor)
{
    uintptr_t bytes = CPYTHON_POINTER(python, code, code.lines);
    size_t length = cpython_size_of(python, bytes);
    struct table table = {python->memory, cpython_bytes_data(python, bytes),
                          length <= LONGEST_TABLE ? length : 0};
    unsigned version = python->build->layout.version;
    if (version < 310)
        seek_by_increments(&table, offset, cursor);
    else if (version == 310)
        seek_by_ranges(&table, offset, cursor);
    else
        seek_by_locations(&table, offset, cursor);
}
