#include "heap/process/exports.h"

#include <elf.h>
#include <string.h>

enum { MOST_TAGS = 512, MOST_TRIED = 1 << 16, LONGEST_NAME = 64 };

struct tables {
    uintptr_t symbols, strings, gnu_hash, old_hash;
};

static struct tables find_tables(struct memory *memory, const struct image *image)
{
    struct tables tables = {0};
    Elf64_Dyn tag;
    for (size_t i = 0; image->dynamic && i < MOST_TAGS &&
                       memory_read(memory, image->dynamic + i * sizeof tag, &tag, sizeof tag) && tag.d_tag;
         i++) {
        /* glibc's loader relocates these in place, and musl's does not. */
        uintptr_t address = tag.d_un.d_ptr + (tag.d_un.d_ptr < image->start ? image->bias : 0);
        if (tag.d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (tag.d_tag == DT_STRTAB)
            tables.strings = address;
        else if (tag.d_tag == DT_GNU_HASH)
            tables.gnu_hash = address;
        else if (tag.d_tag == DT_HASH)
            tables.old_hash = address;
    }
    return tables;
}

static uint32_t number_at(struct memory *memory, uintptr_t table, size_t index)
{
    uint32_t number;
    return memory_read(memory, table + index * sizeof number, &number, sizeof number) ? number : 0;
}

static uintptr_t value_if_named(struct memory *memory, const struct tables *tables, size_t index,
                                const char *name)
{
    Elf64_Sym symbol;
    char its[LONGEST_NAME];
    size_t size = MIN(strlen(name) + 1, sizeof its);
    bool is_it = memory_read(memory, tables->symbols + index * sizeof symbol, &symbol, sizeof symbol) &&
                 symbol.st_shndx != SHN_UNDEF &&
                 memory_read(memory, tables->strings + symbol.st_name, its, size) &&
                 memcmp(its, name, size) == 0;
    return is_it ? symbol.st_value : 0;
}

static uintptr_t look_up_by_hash(struct memory *memory, const struct tables *tables, const char *name)
{
    struct {
        uint32_t bucket_count, first_symbol, filter_words, shift;
    } head;
    if (!memory_read(memory, tables->gnu_hash, &head, sizeof head) || !head.bucket_count)
        return 0;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uintptr_t buckets = tables->gnu_hash + sizeof head + head.filter_words * sizeof(uint64_t);
    size_t first = number_at(memory, buckets, hash % head.bucket_count);
    for (size_t index = first; first >= MAX(head.first_symbol, 1) && index < first + MOST_TRIED; index++) {
        uintptr_t value = value_if_named(memory, tables, index, name);
        bool ends_chain = number_at(memory, buckets, head.bucket_count + index - head.first_symbol) & 1;
        if (value || ends_chain)
            return value;
    }
    return 0;
}

static uintptr_t look_up_in_order(struct memory *memory, const struct tables *tables, const char *name)
{
    uintptr_t value = 0;
    for (size_t index = 1, count = MIN(number_at(memory, tables->old_hash, 1), MOST_TRIED);
         !value && index < count; index++)
        value = value_if_named(memory, tables, index, name);
    return value;
}

uintptr_t image_export(struct memory *memory, const struct image *image, const char *name)
{
    struct tables tables = find_tables(memory, image);
    uintptr_t value = (tables.gnu_hash ? look_up_by_hash : look_up_in_order)(memory, &tables, name);
    return value ? image->bias + value : 0;
}
