#include "common/beside.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

bool path_beside(const char *name, char path[PATH_MAX])
{
    Dl_info self; /* each library has its own copy of this function */
    if (!dladdr((void *)path_beside, &self) || !realpath(self.dli_fname, path))
        return false;
    char *last_part = strrchr(path, '/') + 1;
    return memccpy(last_part, name, '\0', (size_t)(path + PATH_MAX - last_part));
}
