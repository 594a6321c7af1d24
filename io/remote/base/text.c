#include "io/remote/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_SECRET = 6 };

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

static bool make_room(struct text *text, size_t more)
{
    if (text->failed)
        return false;
    if (text->data && more < text->capacity - text->length)
        return true;
    size_t capacity = text->capacity ? text->capacity : 256;
    while (more >= capacity - text->length)
        capacity *= 2;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void text_append(struct text *text, const void *data, size_t length)
{
    if (!make_room(text, length))
        return;
    memcpy(text->data + text->length, data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    text->failed |= length < 0;
    if (!make_room(text, (size_t)length))
        return;
    va_start(arguments, format);
    text->length += (size_t)vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

/* Not isalnum, which follows the locale. */
static bool is_letter_or_digit(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

void text_add_encoded(struct text *text, const char *string, const char *keep)
{
    static const char digits[] = "0123456789ABCDEF";
    for (; *string; string++) {
        unsigned char byte = (unsigned char)*string;
        if (is_letter_or_digit(*string) || strchr("-._~", byte) || strchr(keep, byte))
            text_append(text, string, 1);
        else
            text_append(text, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
    }
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->data[length] = '\0';
    }
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

static int hex_value(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool form_decode(char *string)
{
    char *to = string;
    for (const char *from = string; *from; from++) {
        int byte = *from == '+' ? ' ' : (unsigned char)*from;
        if (byte == '%') {
            int high = hex_value(from[1]);
            int low = high < 0 ? -1 : hex_value(from[2]);
            if (low < 0 || high + low == 0)
                return false;
            byte = high * 16 + low;
            from += 2;
        }
        *to++ = (char)byte;
    }
    *to = '\0';
    return true;
}

bool copy_string(char *to, size_t size, const char *from)
{
    size_t length = strlen(from);
    to[0] = '\0';
    if (length < size)
        memcpy(to, from, length + 1);
    return length < size;
}

bool has_prefix(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool consists_of(const char *string, const char *punctuation)
{
    for (const char *c = string; *c; c++)
        if (!is_letter_or_digit(*c) && !strchr(punctuation, *c))
            return false;
    return *string;
}

bool is_header_value(const char *string)
{
    for (const unsigned char *c = (const unsigned char *)string; *c; c++)
        if (*c <= ' ' || *c > '~')
            return false;
    return *string;
}

char *trim(char *string)
{
    static const char blanks[] = " \t\r\n";
    string += strspn(string, blanks);
    size_t length = strlen(string);
    while (length && strchr(blanks, string[length - 1]))
        length--;
    string[length] = '\0';
    return string;
}

void redact(char *words, const char *secret)
{
    static const char mark[SHORTEST_SECRET] = "******";
    size_t length = secret ? strlen(secret) : 0;
    if (length < sizeof mark)
        return;
    for (char *at = words; (at = strstr(at, secret)); at += sizeof mark) {
        memcpy(at, mark, sizeof mark);
        memmove(at + sizeof mark, at + length, strlen(at + length) + 1);
    }
}

const char *make_printable(struct text *text)
{
    for (char *c = text->data; c && *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = ' ';
    return text_string(text);
}
