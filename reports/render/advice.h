#ifndef MLEAK_RENDER_ADVICE_H
#define MLEAK_RENDER_ADVICE_H

#include "reports/model/cause.h"

/* What the user can do about it, as one paragraph. NULL for CAUSE_NONE. */
const char *advice_for(enum cause cause);

/* What lies between a keeper and its blocks: "an autograd graph". NULL if that says nothing. */
const char *route_of(enum cause cause);

#endif
