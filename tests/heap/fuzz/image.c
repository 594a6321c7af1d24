#include "tests/heap/fuzz/image.h"

#include "heap/process/maps.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct page {
    uintptr_t address;
    char bytes[SMALLEST_PAGE];
};

static void require(bool is_done)
{
    if (!is_done)
        g_error("the image cannot be saved or loaded");
}

static FILE *open_pages(const char *folder, const char *mode)
{
    g_autofree char *path = g_build_filename(folder, "pages", NULL);
    FILE *file = fopen(path, mode);
    require(file);
    return file;
}

void image_save(const struct image *image, const char *folder)
{
    static const char zeros[SMALLEST_PAGE];
    g_autofree char *maps = g_build_filename(folder, "maps", NULL);
    FILE *file = open_pages(folder, "w");
    require(g_file_set_contents(maps, image->maps, -1, NULL) &&
            fwrite(&image->request, sizeof image->request, 1, file));
    struct memory *memory = memory_open(image->fd, image->maps);
    size_t count;
    const struct region *regions = memory_regions(memory, &count);
    for (const struct region *region = regions; region < regions + count; region++)
        for (struct page page = {.address = region->start}; region->readable && page.address < region->end;
             page.address += SMALLEST_PAGE)
            if (memory_read(memory, page.address, page.bytes, SMALLEST_PAGE) &&
                memcmp(page.bytes, zeros, SMALLEST_PAGE) != 0)
                require(fwrite(&page, sizeof page, 1, file));
    memory_close(memory);
    require(fclose(file) == 0);
}

struct image image_load(const char *folder)
{
    /* Unlike a file on a disk, it can have offsets as large as addresses. */
    struct image image = {.fd = memfd_create("image", MFD_CLOEXEC)};
    g_autofree char *maps = g_build_filename(folder, "maps", NULL);
    FILE *file = open_pages(folder, "r");
    require(g_file_get_contents(maps, &image.maps, NULL, NULL) &&
            fread(&image.request, sizeof image.request, 1, file) && ftruncate(image.fd, (off_t)1 << 56) == 0);
    for (struct page page; fread(&page, sizeof page, 1, file);)
        require(pwrite(image.fd, page.bytes, SMALLEST_PAGE, (off_t)page.address) == SMALLEST_PAGE);
    fclose(file);
    return image;
}
