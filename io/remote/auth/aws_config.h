/* AWS's variables and shared files, and the addresses that follow from them. Nothing here uses the network.
 */
#ifndef MLEAK_IO_REMOTE_AWS_CONFIG_H
#define MLEAK_IO_REMOTE_AWS_CONFIG_H

#include "io/remote/auth/aws_profile.h"
#include "io/remote/auth/sources.h"

struct aws_config {
    const char *name;       /* of the profile */
    struct profile profile; /* from both files */
    bool has_keys_in_credentials_file;
    struct text config_file, credentials_file;
};

/* Free the config in any case. */
mleak_io_code aws_read_config(const struct auth_context *auth, struct aws_config *config);
void aws_free_config(struct aws_config *config);

/* Reads a section of the file at `path`, which may start with ~/ and may be missing. Free `content`. */
mleak_io_code aws_read_section(const struct auth_context *auth, const char *path, const char *kind,
                               const char *name, struct text *content, struct profile *profile);

/* Sets the account's endpoint, region, certificates and payer. */
mleak_io_code aws_find_store(const struct auth_context *auth, const struct aws_config *config,
                             struct account *account);

struct metadata_service {
    char address[ADDRESS_SIZE];
    bool needs_session;
};

mleak_io_code aws_find_metadata_service(const struct auth_context *auth, const struct profile *profile,
                                        struct metadata_service *service);

#endif
