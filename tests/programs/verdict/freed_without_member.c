/* A structure is freed without its member, whose address stays in the freed memory.
 * Needs: cc
 * Expect: leak heap
 * Usage: freed_without_member [fixed]
 */
#include "support.h"

struct sample {
    long label, weight;
    char *pixels;
};

int main(int argc, char **argv)
{
    struct sample *sample = keep(malloc(sizeof *sample));
    sample->pixels = malloc(200); /* culprit */
    keep(sample);
    if (has_argument(argc, argv, "fixed"))
        free(sample->pixels);
    free(sample);
}
