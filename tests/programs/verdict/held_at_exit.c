/* No leak. exit is called while only locals, and pointers into the middle of blocks, hold them.
 * Needs: cc
 * Expect: clean
 */
#include "support.h"

static char *volatile middle, *volatile last_word;

NOINLINE static void give_up(void)
{
    char *in_register = keep(malloc(50));
    if (keep(in_register))
        ((void (*)(int))keep((void *)exit))(0);
    free(in_register);
}

int main(void)
{
    char *volatile on_stack = malloc(100);
    middle = (char *)malloc(100) + 40;
    last_word = (char *)malloc(24) + 16;
    give_up();
    free(on_stack);
}
