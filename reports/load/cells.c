#include "reports/load/cells.h"

#include "reports/load/reader.h"

/* A line is recorded before its frame, so the frames may not lead to them all. But it has a NUL of its own at
 * its end, as no other string does save for the command. */
static bool is_line_of_cell(const struct reader *reader, mleak_ref ref)
{
    const struct mleak_string *string = string_at(reader, ref);
    return string && string->length && !string->text[string->length - 1] && ref != reader->contents->command;
}

GBytes *capture_without_cells(GBytes *capture)
{
    size_t length;
    char *bytes = g_bytes_unref_to_data(g_bytes_ref(capture), &length);
    struct contents contents;
    struct image *image = image_new("");
    g_autofree char *problem = decode_header(bytes, length, image, &contents);
    image_free(image);
    struct reader reader = {.bytes = bytes, .length = length, .contents = &contents};
    bool changed = false;
    for (size_t ref = contents.first_record, tag; !problem && (tag = tag_at(&reader, ref));
         ref += MLEAK_TAG_LENGTH(tag)) {
        struct mleak_string *string = (struct mleak_string *)(bytes + ref);
        if (is_line_of_cell(&reader, (mleak_ref)ref)) {
            memset(string->text, 0, string->length);
            changed = true;
        }
    }
    struct mleak_header *header = (struct mleak_header *)bytes;
    if (changed && contents.is_final)
        header->checksum = mleak_checksum(header);
    return g_bytes_new_take(bytes, problem ? length : MIN(length, contents.end));
}
