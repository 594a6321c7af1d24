/* Stands in for bin/mleak as the reader of a snapshot, and saves what it is given in TMPDIR. */
#include "capture/snapshot.h"
#include "tests/heap/fuzz/image.h"

#include <glib.h>
#include <string.h>

int main(int count, char **arguments)
{
    if (count != 3 || strcmp(arguments[1], MLEAK_READER_OPTION) != 0)
        return 0;
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(MLEAK_READER_MAPS_FD);
    g_autofree char *maps = NULL;
    gsize length;
    g_io_channel_set_encoding(channel, NULL, NULL);
    if (g_io_channel_read_to_end(channel, &maps, &length, NULL) != G_IO_STATUS_NORMAL)
        return 1;
    image_save(&(struct image){MLEAK_READER_MEMORY_FD, maps, g_ascii_strtoull(arguments[2], NULL, 16)},
               g_get_tmp_dir());
    return 0;
}
