/* Loads the library that its argument names, changes directory, and calls it. */
#include "support.h"

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW);
    CHECK(plugin && !chdir("/"));
    ((void (*)(void))dlsym(plugin, "entry"))();
}
