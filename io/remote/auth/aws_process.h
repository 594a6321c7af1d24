/* A profile's credential_process: a program that prints keys. */
#ifndef MLEAK_IO_REMOTE_AWS_PROCESS_H
#define MLEAK_IO_REMOTE_AWS_PROCESS_H

#include "io/remote/auth/account.h"

mleak_io_code aws_from_process(const struct auth_context *auth, const char *command, struct account *account);

#endif
