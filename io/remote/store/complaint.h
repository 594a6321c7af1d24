#ifndef MLEAK_IO_REMOTE_COMPLAINT_H
#define MLEAK_IO_REMOTE_COMPLAINT_H

#include "io/remote/http/request.h"

/* What a store's <Error> reply says. */
struct complaint {
    char code[64], region[REGION_SIZE];
    struct text message;
};

/* False if the body is no such reply. Free the message in any case. */
bool read_complaint(const struct text *body, struct complaint *complaint);

#endif
