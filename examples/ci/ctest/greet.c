/* Frees only the last of its greetings. */
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_GREETING = 100 };

int main(int count, char **names)
{
    char *greeting = NULL;
    for (int i = 1; i < count; i++) {
        greeting = malloc(LONGEST_GREETING);
        if (!greeting)
            return 1;
        snprintf(greeting, LONGEST_GREETING, "Hello, %s", names[i]);
        puts(greeting);
    }
    free(greeting);
    return 0;
}
