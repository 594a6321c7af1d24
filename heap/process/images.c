#include "heap/process/images.h"

#include "heap/process/maps.h"

#include <elf.h>
#include <string.h>

enum { MOST_SEGMENTS = 64, MOST_NOTES = 32, MOST_WORDS_SEARCHED = 4 << 20 };

static void read_build_id(struct memory *memory, const Elf64_Phdr *segment, struct image *image)
{
    uintptr_t at = image->bias + segment->p_vaddr, end = at + segment->p_filesz;
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    struct {
        Elf64_Nhdr header;
        char owner[4];
    } note;
    for (int i = 0; i < MOST_NOTES && at < end && memory_read(memory, at, &note, sizeof note); i++) {
        size_t size = note.header.n_descsz;
        at = align_up(at + sizeof note.header + note.header.n_namesz, alignment);
        if (note.header.n_type == NT_GNU_BUILD_ID && memcmp(note.owner, "GNU", 4) == 0 &&
            size <= sizeof image->build_id && memory_read(memory, at, image->build_id, size))
            image->build_id_size = size;
        at = align_up(at + size, alignment);
    }
}

static struct range loaded_range(const struct image *image, const Elf64_Phdr *segment)
{
    uintptr_t start = image->bias + segment->p_vaddr;
    return (struct range){start, start + segment->p_memsz};
}

/* A header may claim more than is there. */
static void add_data(struct memory *memory, struct image *image, struct range range)
{
    uintptr_t end = range.start;
    for (const struct region *region; end < range.end; end = region->end) {
        region = memory_region_at(memory, end);
        if (!region || !region->readable || region->shared)
            break;
    }
    ranges_add(image->data, &(struct range){range.start, MIN(end, range.end)});
}

static void read_segments(struct memory *memory, const Elf64_Phdr *segments, size_t count,
                          struct image *image)
{
    struct range relro = {0};
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type == PT_GNU_RELRO)
            relro = loaded_range(image, &segments[i]);
        else if (segments[i].p_type == PT_NOTE)
            read_build_id(memory, &segments[i], image);
        else if (segments[i].p_type == PT_DYNAMIC)
            image->dynamic = loaded_range(image, &segments[i]).start;
    }
    image->relro = relro;
    for (size_t i = 0; i < count; i++) {
        struct range range = loaded_range(image, &segments[i]);
        if (segments[i].p_type != PT_LOAD || range.start < image->start)
            continue;
        image->end = MAX(image->end, range.end);
        if (segments[i].p_flags & PF_W) {
            add_data(memory, image, (struct range){range.start, MIN(range.end, relro.start)});
            add_data(memory, image, (struct range){MAX(range.start, relro.end), range.end});
        }
    }
}

static bool read_image(struct memory *memory, const struct region *first, struct image *image)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (!memory_read(memory, first->start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_phentsize != sizeof *segments || header.e_phnum > MOST_SEGMENTS)
        return false;
    /* patchelf may move the table into a segment of its own, whose address is not its offset. */
    uintptr_t table = 0;
    for (const struct region *region = first; region; region = memory_region_at(memory, region->end)) {
        if (region->path == first->path && header.e_phoff - region->offset < region->end - region->start &&
            region->readable) {
            table = region->start + header.e_phoff - region->offset;
            break;
        }
        if (region->path != first->path && *region->path)
            break;
    }
    if (!table || !memory_read(memory, table, segments, header.e_phnum * sizeof *segments))
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (segments[i].p_type != PT_LOAD)
            continue;
        *image = (struct image){.start = first->start,
                                .end = first->end,
                                .bias = first->start - (segments[i].p_vaddr - segments[i].p_offset),
                                .path = first->path,
                                .root = memory_root(memory),
                                .data = g_array_new(false, false, sizeof(struct range))};
        read_segments(memory, segments, header.e_phnum, image);
        return true;
    }
    return false;
}

static void clear_image(void *image)
{
    g_array_unref(((struct image *)image)->data);
}

/* A file that is only mapped to be read has no code, and its pages may be far away on a network. */
static bool leads_to_code(const struct region *regions, size_t count)
{
    for (size_t i = 0; i < count && i < MOST_SEGMENTS; i++) {
        if (regions[i].path == regions->path && regions[i].executable)
            return true;
        if (regions[i].path != regions->path && *regions[i].path)
            break;
    }
    return false;
}

/* Libraries that unwind stacks map the same files again, whole, and maybe just before the real thing. */
static bool is_loaded(struct memory *memory, const struct region *first, const struct image *image)
{
    for (guint i = 0; i < image->data->len; i++) {
        const struct region *region =
            memory_region_at(memory, g_array_index(image->data, struct range, i).start);
        if (region == first && !first->writable)
            return false;
    }
    return true;
}

GArray *images_find(struct memory *memory)
{
    GArray *images = g_array_new(false, false, sizeof(struct image));
    g_array_set_clear_func(images, clear_image);
    size_t count;
    const struct region *regions = memory_regions(memory, &count);
    for (size_t i = 0; i < count; i++) {
        struct image image, *around = ranges_at(images, regions[i].start);
        if (regions[i].offset || regions[i].path[0] != '/' || (around && around->path == regions[i].path) ||
            !leads_to_code(&regions[i], count - i) || !read_image(memory, &regions[i], &image))
            continue;
        /* The kernel may leave a hole between the loader's segments, and later fill it. */
        if (around)
            around->end = image.start;
        if (!is_loaded(memory, &regions[i], &image) || !ranges_add(images, &image))
            clear_image(&image);
    }
    return images;
}

bool image_visit_words(struct memory *memory, const struct image *image,
                       bool (*visit)(uintptr_t address, uintptr_t word, void *), void *context)
{
    size_t left = MOST_WORDS_SEARCHED;
    for (guint i = 0; i < image->data->len; i++) {
        struct range data = g_array_index(image->data, struct range, i);
        for (uintptr_t at = align_up(data.start, sizeof at); at < data.end && left; at += sizeof at, left--) {
            uintptr_t word = memory_word(memory, at);
            if (word ? !visit(at, word, context) : memory_has_expired(memory))
                return false;
        }
    }
    return true;
}
