#include "shim/stack/modules.h"

#include "shim/base/maps.h"
#include "shim/base/pages.h"
#include "shim/base/symbols.h"
#include "shim/stack/python.h"
#include "shim/writer/writer.h"

#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>

/* The start of glibc 2.35's struct dl_find_object, so that a build against older headers still uses it. */
struct found_object {
    uint64_t flags;
    void *start, *end;
    struct link_map *link_map;
    uint64_t rest[12];
};

static int (*find_object)(void *, struct found_object *);
static struct vector known;
static size_t known_count;

void modules_start(void)
{
#ifndef MLEAK_WITHOUT_FIND_OBJECT
    find_object = (__typeof__(find_object))find_symbol(RTLD_DEFAULT, "_dl_find_object");
#endif
}

void modules_forget(bool inherited)
{
    known_count = 0;
    if (inherited)
        known = (struct vector){0};
}

bool modules_may_have_gone(void)
{
    for (const struct module *module = known.items; module < (struct module *)known.items + known_count;
         module++) {
        struct found_object object;
        if (!find_object || find_object((void *)module->start, &object) != 0 ||
            object.link_map != module->link_map)
            return true;
    }
    return false;
}

struct location {
    uintptr_t address, header;
    bool found;
    char path[PATH_MAX];
};

/* A file's ELF header is in its mapping at offset 0, which comes before its others. */
static bool locate_in_mapping(const struct mapping *mapping, void *context)
{
    struct location *location = context;
    if (mapping->offset == 0 && mapping->readable && mapping->path[0]) {
        location->header = mapping->start;
        snprintf(location->path, sizeof location->path, "%s", mapping->path);
    }
    if (location->address >= mapping->end)
        return true;
    bool is_file = mapping->path[0] == '/' || strcmp(mapping->path, "[vdso]") == 0;
    location->found =
        is_file && location->address >= mapping->start && strcmp(mapping->path, location->path) == 0;
    return false;
}

static bool is_elf(uintptr_t header)
{
    return memcmp((const void *)header, ELFMAG, SELFMAG) == 0;
}

struct offset_query {
    uintptr_t after, address;
    uint64_t offset, length;
};

static bool find_offset(const struct mapping *mapping, void *context)
{
    struct offset_query *query = context;
    if (mapping->start < query->after || mapping->path[0] != '/')
        return true;
    if (mapping->start > query->after && mapping->offset == 0) /* the next file */
        return false;
    if (mapping->readable && query->offset >= mapping->offset &&
        query->offset + query->length <= mapping->offset + (mapping->end - mapping->start))
        query->address = mapping->start + (query->offset - mapping->offset);
    return !query->address;
}

/* patchelf, which conda and wheels rely on, moves the program headers to the end of the file. */
static const ElfW(Phdr) * find_segments(uintptr_t header)
{
    enum { FIRST_PAGE = 4096 };
    const ElfW(Ehdr) *elf = (const void *)header;
    struct offset_query query = {
        .after = header, .offset = elf->e_phoff, .length = elf->e_phnum * sizeof(ElfW(Phdr))};
    if (query.offset + query.length <= FIRST_PAGE)
        return (const void *)(header + query.offset);
    maps_visit(false, find_offset, &query);
    return (const void *)query.address;
}

static void measure(struct module *module, uintptr_t header)
{
    module->segments = find_segments(header);
    module->segment_count = module->segments ? ((const ElfW(Ehdr) *)header)->e_phnum : 0;
    module->start = module->end = header;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (module->end == header)
            module->bias = header - (segment->p_vaddr - segment->p_offset);
        module->end = module->bias + segment->p_vaddr + segment->p_memsz;
    }
}

const ElfW(Phdr) * module_segment_at(const struct module *module, uintptr_t address)
{
    for (const ElfW(Phdr) *segment = module->segments; segment < module->segments + module->segment_count;
         segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
            address - module->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

uint32_t build_id_in_notes(const char *notes, size_t length, size_t alignment, uint8_t *build_id)
{
    size_t pad = alignment == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= length;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = (at + sizeof *note + note->n_namesz + pad) & ~pad;
        at = (value + note->n_descsz + pad) & ~pad;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && value + note->n_descsz <= length &&
            memcmp(note + 1, "GNU", 4) == 0) {
            uint32_t kept = note->n_descsz < MLEAK_BUILD_ID_MAX ? note->n_descsz : MLEAK_BUILD_ID_MAX;
            memcpy(build_id, notes + value, kept);
            return kept;
        }
    }
    return 0;
}

static uint32_t read_build_id(const struct module *module, const ElfW(Phdr) * notes, uint8_t *build_id)
{
    uintptr_t start = module->bias + notes->p_vaddr;
    bool readable = module_segment_at(module, start) && module_segment_at(module, start + notes->p_memsz - 1);
    return readable ? build_id_in_notes((const char *)start, notes->p_memsz, notes->p_align, build_id) : 0;
}

static void write_record(struct module *module, const char *path)
{
    if (module_contains(module, python_evaluator().start))
        module->flags |= MLEAK_MODULE_INTERPRETER;
    if (module_contains(module, getauxval(AT_BASE)))
        module->flags |= MLEAK_MODULE_LOADER;
    struct mleak_module record = {.path = capture_string(path, strlen(path)), .flags = module->flags};
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == PT_NOTE && !record.build_id_length)
            record.build_id_length = read_build_id(module, &module->segments[i], record.build_id);
    struct stat file;
    if (!record.build_id_length && stat(path, &file) == 0) {
        record.file_size = (uint64_t)file.st_size;
        record.file_modified_ns = (uint64_t)file.st_mtim.tv_sec * 1000000000 + (uint64_t)file.st_mtim.tv_nsec;
    }
    module->record = record.path ? capture_intern(MLEAK_RECORD_MODULE, &record, sizeof record) : 0;
}

static bool locate(struct location *location, const struct found_object *object)
{
    /* The loader's name for a file is empty for the program, and may be relative to a directory since left.
     */
    if (object->link_map && is_elf((uintptr_t)object->start)) {
        location->header = (uintptr_t)object->start;
        snprintf(location->path, sizeof location->path, "%s", object->link_map->l_name);
        if (location->path[0] == '/')
            return true;
    }
    if (!maps_visit(false, locate_in_mapping, location))
        return location->header != 0;
    return location->found && is_elf(location->header);
}

const struct module *module_at(uintptr_t address)
{
    struct found_object object = {0};
    if (find_object && find_object((void *)address, &object) != 0)
        return NULL;
    for (size_t i = known_count; i--;) {
        const struct module *module = (struct module *)known.items + i;
        if (module->link_map == object.link_map && module_contains(module, address))
            return module;
    }
    struct location location = {.address = address};
    if (!locate(&location, &object) || !vector_reserve(&known, (known_count + 1) * sizeof(struct module)))
        return NULL;
    struct module *module = (struct module *)known.items + known_count;
    *module = (struct module){.link_map = object.link_map};
    measure(module, location.header);
    if (!module_contains(module, address))
        return NULL;
    write_record(module, location.path);
    known_count++;
    return module;
}
