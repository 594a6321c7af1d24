#include "io/remote/http/certificates.h"

#include <stddef.h>
#include <unistd.h>

static const char *const files[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* Red Hat, Amazon Linux */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* the same, in releases that dropped that link */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
};

const char *system_certificates(void)
{
    if (!MLEAK_BUNDLE_PREFIX[0])
        return NULL;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (access(files[i], R_OK) == 0)
            return files[i];
    return files[0]; /* for the error to name */
}
