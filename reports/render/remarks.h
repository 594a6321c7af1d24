/* The words for a report's losses and notes. */
#ifndef MLEAK_RENDER_REMARKS_H
#define MLEAK_RENDER_REMARKS_H

#include "reports/model/remark.h"

/* For the caller to free. Names from the traced program are in it as they came. */
char *remark_text(const struct remark *remark);

/* The same, made safe for a terminal. */
void put_remark(GString *out, const struct remark *remark);

#endif
