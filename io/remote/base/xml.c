#include "io/remote/base/xml.h"

#include "io/remote/base/libraries.h"

#include <limits.h>
#include <string.h>

enum { LONGEST_PATH = 512 };

struct reading {
    XML_Parser parser;
    xml_visitor *visit;
    void *context;
    struct text path, value;
    bool stopped;
};

static void stop(struct reading *reading)
{
    reading->stopped = true;
    lib.XML_StopParser(reading->parser, XML_FALSE);
}

static void element_starts(void *data, const char *name, const char **attributes)
{
    (void)attributes;
    struct reading *reading = data;
    if (reading->path.length)
        text_add(&reading->path, "/");
    text_add(&reading->path, name);
    text_truncate(&reading->value, 0);
    if (reading->path.failed || reading->path.length > LONGEST_PATH)
        stop(reading);
}

static void element_ends(void *data, const char *name)
{
    struct reading *reading = data;
    /* Expat still reports the end of an empty element whose start stopped it. */
    if (reading->stopped)
        return;
    if (reading->value.failed ||
        !reading->visit(reading->context, text_string(&reading->path), text_string(&reading->value)))
        stop(reading);
    size_t rest = reading->path.length - strlen(name);
    text_truncate(&reading->path, rest ? rest - 1 : 0);
    text_truncate(&reading->value, 0);
}

static void characters_arrive(void *data, const char *characters, int length)
{
    text_append(&((struct reading *)data)->value, characters, (size_t)length);
}

/* No store sends one, and its entities could make a small reply enormous. */
static void doctype_starts(void *data, const char *name, const char *system, const char *public, int subset)
{
    (void)name, (void)system, (void)public, (void)subset;
    stop(data);
}

bool xml_read(const struct text *document, xml_visitor *visit, void *context)
{
    /* S3 keeps a slow reply alive with blanks, which may come before the declaration. */
    const char *start = text_string(document);
    size_t blanks = strspn(start, " \t\r\n");
    if (document->failed || document->length > INT_MAX)
        return false;
    struct reading reading = {.parser = lib.XML_ParserCreate(NULL), .visit = visit, .context = context};
    if (!reading.parser)
        return false;
    lib.XML_SetUserData(reading.parser, &reading);
    lib.XML_SetElementHandler(reading.parser, element_starts, element_ends);
    lib.XML_SetCharacterDataHandler(reading.parser, characters_arrive);
    lib.XML_SetStartDoctypeDeclHandler(reading.parser, doctype_starts);
    enum XML_Status status =
        lib.XML_Parse(reading.parser, start + blanks, (int)(document->length - blanks), XML_TRUE);
    lib.XML_ParserFree(reading.parser);
    text_free(&reading.path);
    text_free(&reading.value);
    return status == XML_STATUS_OK && !reading.stopped;
}

struct search {
    const char *path;
    char *value;
    size_t size;
    bool found;
};

static bool compare_path(void *context, const char *path, const char *value)
{
    struct search *search = context;
    if (!search->found && strcmp(path, search->path) == 0)
        search->found = copy_string(search->value, search->size, value);
    return true;
}

bool xml_find(const struct text *document, const char *path, char *value, size_t size)
{
    struct search search = {path, value, size, false};
    if (xml_read(document, compare_path, &search) && search.found)
        return true;
    value[0] = '\0';
    return false;
}

void xml_add_escaped(struct text *text, const char *string)
{
    for (; *string; string++)
        if (strchr("<>&", *string))
            text_format(text, "&#%d;", *string);
        else
            text_append(text, string, 1);
}

bool parse_decimal(const char *text, uint64_t *number)
{
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 18 || text[digits])
        return false;
    for (*number = 0; *text; text++)
        *number = *number * 10 + (uint64_t)(*text - '0');
    return true;
}

bool parse_iso_time(const char *text, time_t *time)
{
    struct tm parts = {0};
    if (!strptime(text, "%Y-%m-%dT%H:%M:%S", &parts))
        return false;
    *time = timegm(&parts);
    return true;
}
