/* Usage: print_counts CAPTURE. Prints its backward passes, its requests, and whether those were inherited. */
#include "capture/format.h"
#include "support.h"

#include <inttypes.h>

int main(int argc, char **argv)
{
    static struct mleak_header header;
    CHECK(argc == 2);
    FILE *file = fopen(argv[1], "rb");
    CHECK(file && fread(&header, offsetof(struct mleak_header, samples), 1, file) == 1);
    printf("%" PRIu64 " %" PRIu64 " %d\n", header.now.backward_passes, header.now.requests,
           !!(header.flags & MLEAK_IMAGE_INHERITED));
    return fclose(file);
}
