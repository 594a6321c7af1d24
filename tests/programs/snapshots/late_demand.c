/* Preloaded behind the shim, it asks for a snapshot just before an exec, as another thread might. */
#include "support.h"

int execve(const char *path, char *const arguments[], char *const variables[])
{
    puts(((int (*)(void))dlsym(RTLD_DEFAULT, "mleak_find_keepers"))() ? "refused" : "taken");
    fflush(stdout);
    return ((__typeof__(execve) *)dlsym(RTLD_NEXT, "execve"))(path, arguments, variables);
}
