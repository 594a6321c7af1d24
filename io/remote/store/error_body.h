#ifndef MLEAK_IO_REMOTE_ERROR_BODY_H
#define MLEAK_IO_REMOTE_ERROR_BODY_H

#include "io/remote/http/request.h"

/* What a store's <Error> reply says. */
struct error_body {
    char code[64], region[REGION_SIZE];
    struct text message;
};

/* False if the body is no such reply. Free the message in any case. */
bool error_body_parse(const struct text *body, struct error_body *error_body);

#endif
