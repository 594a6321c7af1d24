/* Takes each argument as its title in turn, as setproctitle does, and then leaks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

void *volatile block;

int main(int count, char **arguments)
{
    char *last = arguments[count - 1];
    size_t room = (size_t)(last + strlen(last) + 1 - arguments[0]);
    char *titles = memcpy(malloc(room), arguments[0], room);
    for (char *title = titles + strlen(titles) + 1; title < titles + room; title += strlen(title) + 1) {
        snprintf(arguments[0], room, "%s", title);
        prctl(PR_SET_NAME, arguments[0]);
    }
    free(titles);
    /* Neither is a title, and the second must still fail as the kernel has it. */
    prctl(PR_SET_NAME, "ray::T.__init__");
    if (prctl(PR_SET_NAME, (char *)8) == 0)
        return 1;
    for (int i = 0; i < 100; i++)
        block = malloc(200000);
    block = NULL;
    return 0;
}
