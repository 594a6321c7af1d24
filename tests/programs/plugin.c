/* A library whose hidden function, which follows an exported one, loses a block. */
#include "support.h"

#ifndef SIZE
#define SIZE 5000
#endif

void exported_neighbour(void)
{
    keep(NULL);
}

NOINLINE static void hidden_leaker(void)
{
    keep(malloc(SIZE));
}

void entry(void)
{
    hidden_leaker();
    keep(NULL);
}
