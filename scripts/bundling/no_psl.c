/* Takes the place of libpsl in the wheel. libcurl consults the public suffix list only for cookies, which we
 * never turn on, and conda-forge's libpsl would bring 35 MB of ICU and a libstdc++ into the user's process.
 * These answers tell libcurl that there is no list. */
#include <stddef.h>

#define UNUSED __attribute__((unused))

const void *psl_builtin(void)
{
    return NULL;
}

void *psl_latest(UNUSED const char *file)
{
    return NULL;
}

void psl_free(UNUSED void *list)
{
}

int psl_check_version_number(UNUSED int version)
{
    return 0;
}

int psl_is_public_suffix(UNUSED const void *list, UNUSED const char *domain)
{
    return 1;
}

int psl_is_cookie_domain_acceptable(UNUSED const void *list, UNUSED const char *host,
                                    UNUSED const char *domain)
{
    return 0;
}
