/* The nodes of a dropped ring all point to each other.
 * Needs: cc
 * Expect: leak heap
 * Usage: lost_ring [fixed]
 */
#include "support.h"

struct node {
    struct node *next;
};

static struct node *volatile ring;

int main(int argc, char **argv)
{
    struct node *last = NULL;
    for (int i = 0; i < 5; i++) {
        struct node *node = malloc(sizeof *node); /* culprit */
        last = last ? last : node;
        node->next = ring;
        ring = last->next = node;
    }
    if (!has_argument(argc, argv, "fixed"))
        ring = NULL;
}
