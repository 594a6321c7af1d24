#include "reports/support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

GString *read_bytes(const char *path, unsigned limit_mib, char **problem)
{
    size_t limit = (size_t)limit_mib << 20;
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct stat file;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool too_large = fd >= 0 && fstat(fd, &file) == 0 && (size_t)file.st_size > limit;
    ssize_t got = fd < 0 ? -1 : 0;
    for (char part[1 << 16]; fd >= 0 && !too_large && (got = read(fd, part, sizeof part)) > 0;)
        too_large = g_string_append_len(bytes, part, got)->len > limit;
    if (got < 0)
        *problem = g_strdup_printf("cannot read %s: %s", path, g_strerror(errno));
    else if (too_large)
        *problem = g_strdup_printf("%s is larger than the limit of %u MiB", path, limit_mib);
    if (fd >= 0)
        close(fd);
    return got < 0 || too_large ? NULL : g_steal_pointer(&bytes);
}

static char *decode(const GString *bytes)
{
    bool big_endian = g_str_has_prefix(bytes->str, "\xfe\xff");
    if (!big_endian && !g_str_has_prefix(bytes->str, "\xff\xfe"))
        return strlen(bytes->str) == bytes->len ? g_strdup(bytes->str) : NULL;
    size_t count = bytes->len / 2;
    g_autofree gunichar2 *units = g_new(gunichar2, count);
    const unsigned char *pair = (const unsigned char *)bytes->str;
    for (size_t i = 0; i < count; i++, pair += 2)
        if (!(units[i] = (gunichar2)(pair[big_endian] | pair[!big_endian] << 8)))
            return NULL;
    return g_utf16_to_utf8(units, (long)count, NULL, NULL, NULL);
}

char *read_text(const char *path, unsigned limit_mib, char **problem)
{
    g_autoptr(GString) bytes = read_bytes(path, limit_mib, problem);
    char *text = bytes ? decode(bytes) : NULL, *end = text;
    if (bytes && !text)
        *problem = g_strdup_printf("%s is not a text file", path);
    if (!text)
        return NULL;
    for (const char *at = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *end++ = (char)(*at == '\r' ? '\n' : *at);
    *end = '\0';
    return text;
}

static bool write_and_close(FILE *stream, const GString *bytes)
{
    bool written = stream && fwrite(bytes->str, 1, bytes->len, stream) == bytes->len;
    return stream && fclose(stream) == 0 && written;
}

bool write_bytes(const char *path, const GString *bytes, char **problem)
{
    struct stat old;
    bool is_new = lstat(path, &old) != 0;
    bool drafts = is_new || (S_ISREG(old.st_mode) && access(path, W_OK) == 0);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    int fd =
        drafts ? g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, is_new ? 0666 : (int)(old.st_mode & 0777)) : -1;
    bool written = write_and_close(fd < 0 ? fopen(path, "we") : fdopen(fd, "w"), bytes);
    /* A file that is mounted into a container cannot be renamed over. */
    bool renamed = written && fd >= 0 && rename(draft, path) == 0;
    if (written && fd >= 0 && !renamed)
        written = write_and_close(fopen(path, "we"), bytes);
    if (!written)
        *problem = g_strdup_printf("cannot write %s: %s", path, g_strerror(errno));
    if (fd >= 0 && !renamed)
        unlink(draft);
    return written;
}
