/* Reads the files and not their images in memory, which another thread may be unloading. */
#include "shim/gauges/libraries.h"

#include "common/system.h"
#include "shim/base/lock.h"
#include "shim/base/maps.h"
#include "shim/base/thread.h"
#include "shim/stack/modules.h"
#include "shim/writer/writer.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_SURVEY_NS ((uint64_t)20000000)
#define LONGEST_INTERVAL_NS ((uint64_t)60 * 1000000000)

enum { MOST_SECTIONS = 128, LARGEST_PART = 2048, LONGEST_COMPILER = 400 };

static size_t read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    long got = syscall(SYS_pread64, fd, buffer, size, offset);
    return got > 0 ? (size_t)got : 0;
}

static size_t read_section(int fd, const ElfW(Shdr) * section, char *text)
{
    size_t length = read_at(fd, text, MIN(section->sh_size, LARGEST_PART - 1), section->sh_offset);
    text[length] = '\0';
    return length;
}

/* .comment names every compiler that had a part in the file, the start files' among them. */
static mleak_ref record_compilers(const char *comment, size_t length)
{
    char list[LONGEST_COMPILER] = "", *end = list;
    for (const char *name = comment; name < comment + length; name += strlen(name) + 1)
        if (name[0] && !strstr(list, name) && end + strlen(name) + sizeof "; " < list + sizeof list)
            end = stpcpy(stpcpy(end, end > list ? "; " : ""), name);
    return end > list ? capture_string(list, (size_t)(end - list)) : 0;
}

/* Returns false if it is not an ELF file. */
static bool describe(int fd, struct mleak_library *record)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) sections[MOST_SECTIONS];
    char names[LARGEST_PART], part[LARGEST_PART] __attribute__((aligned(8)));
    if (read_at(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    size_t count =
        read_at(fd, sections, MIN(header.e_shnum, MOST_SECTIONS) * sizeof *sections, header.e_shoff) /
        sizeof *sections;
    size_t names_length =
        header.e_shstrndx < count ? read_section(fd, &sections[header.e_shstrndx], names) : 0;
    for (const ElfW(Shdr) *section = sections; section < sections + count; section++) {
        const char *name = section->sh_name < names_length ? names + section->sh_name : "";
        if (strcmp(name, ".comment") == 0)
            record->compiler = record_compilers(part, read_section(fd, section, part));
        else if (section->sh_type == SHT_NOTE && !record->build_id_length)
            record->build_id_length = build_id_in_notes(part, read_section(fd, section, part),
                                                        section->sh_addralign, record->build_id);
    }
    return true;
}

static bool visit(const struct mapping *mapping, void *seen)
{
    const char *path = mapping->path;
    bool is_file = mapping->executable && path[0] == '/' && strncmp(path, "/dev/", 5) != 0;
    uint64_t hash = is_file ? mleak_hash(0, path, strlen(path)) : 0;
    if (!is_file || map_get(seen, hash))
        return true;
    int fd = raw_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return true;
    struct mleak_library record = {0};
    if (map_put(seen, hash, 1) && describe(fd, &record) && (record.path = capture_string(path, strlen(path))))
        capture_append(MLEAK_RECORD_LIBRARY, &record, sizeof record, sizeof record);
    raw_close(fd);
    lock_heartbeat();
    return true;
}

void libraries_survey(struct libraries *libraries, int64_t code_kib, bool force)
{
    /* A forked process has its parent's libraries, and there may be thousands of such processes. */
    uint64_t now = capture->now.wall_ns;
    bool is_due =
        now >= MAX(libraries->due_ns, FIRST_SURVEY_NS) && (code_kib <= 0 || code_kib != libraries->code_kib);
    if (capture->flags & MLEAK_IMAGE_FORKED || !(is_due || force))
        return;
    libraries->code_kib = code_kib;
    libraries->due_ns = now + MIN(now, LONGEST_INTERVAL_NS);
    maps_visit(false, visit, &libraries->seen);
}
