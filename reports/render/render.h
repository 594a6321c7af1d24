/* The report's formats. A new one is a function and a row in the table. */
#ifndef MLEAK_RENDER_RENDER_H
#define MLEAK_RENDER_RENDER_H

#include "reports/model/report.h"

struct render_settings {
    bool colour;
};

typedef void renderer(const struct report *report, const struct render_settings *settings, GString *out);

/* X(name) */
#define FORMATS(X) X(text) X(json)

#define X(name) renderer render_##name;
FORMATS(X)
#undef X

#endif
