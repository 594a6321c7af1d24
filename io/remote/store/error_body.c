#include "io/remote/store/error_body.h"

#include "io/remote/base/xml.h"

#include <string.h>

static bool note_element(void *context, const char *path, const char *value)
{
    struct error_body *error_body = context;
    if (strcmp(path, "Error/Code") == 0 && consists_of(value, "._"))
        copy_string(error_body->code, sizeof error_body->code, value);
    else if (strcmp(path, "Error/Region") == 0)
        copy_string(error_body->region, sizeof error_body->region, value);
    else if (strcmp(path, "Error/Message") == 0 || strcmp(path, "Error/Details") == 0)
        text_format(&error_body->message, "%s%s", error_body->message.length ? " " : "", value);
    return has_prefix(path, "Error");
}

bool error_body_parse(const struct text *body, struct error_body *error_body)
{
    *error_body = (struct error_body){0};
    return body->length && xml_read(body, note_element, error_body);
}
