/* The endpoint from which a container gets its role's keys, on ECS and with EKS Pod Identity. */
#ifndef MLEAK_IO_REMOTE_AWS_CONTAINER_H
#define MLEAK_IO_REMOTE_AWS_CONTAINER_H

#include "io/remote/auth/account.h"

/* Adds the URL that the variables give, if they give one. This sends no request. */
mleak_io_code aws_find_container_endpoint(const struct auth_context *auth, struct text *url);

mleak_io_code aws_from_container(const struct auth_context *auth, const char *url, struct account *account);

#endif
