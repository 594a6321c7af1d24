/* Steps through a shared heap. Usage: pool_user DEVICE leak | fixed | full */
#include <mleak/alloc.h>
#include <mleak/mleak.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 300000, STEPS = 100 };

void *kept[STEPS];

int main(int count, char **arguments)
{
    mleak_heap *heap;
    if (count != 3 || mleak_alloc_shared((int)strtol(arguments[1], NULL, 10), &heap)) {
        puts(mleak_alloc_error());
        return 1;
    }
    for (int step = 0; step < STEPS; step++) {
        void *scratch;
        mleak_alloc_allocate(heap, 5 << 20, NULL, &scratch);
        mleak_alloc_allocate(heap, BLOCK, NULL, &kept[step]); /* culprit */
        if (arguments[1][0] == '-')
            memset(kept[step], 1, BLOCK);
        if (strcmp(arguments[2], "fixed") == 0)
            mleak_alloc_free(heap, kept[step]);
        mleak_alloc_free(heap, scratch);
        mleak_step();
    }
    void *huge;
    if (strcmp(arguments[2], "full") == 0 && mleak_alloc_allocate(heap, 1 << 30, NULL, &huge))
        puts(mleak_alloc_error());
    return 0;
}
