#include "reports/doctor/binary.h"

#include "reports/doctor/loader.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdint.h>
#include <unistd.h>

#define FATBIN_MAGIC 0xba55ed50u

enum { KIND_PTX = 1, KIND_MACHINE = 2, LONGEST_NAME = 40 };

/* NVIDIA does not document these. The tests check them against what nvcc writes. */
struct fatbin {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unused[3], capability;
};

static void read_entries(const char *bytes, size_t length, struct gpu_code *code)
{
    struct fatbin_entry entry;
    for (size_t at = 0; length - at >= sizeof entry; at += entry.header_size + entry.size) {
        memcpy(&entry, bytes + at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > length - at ||
            entry.size > length - at - entry.header_size)
            return;
        if (entry.capability < CAPABILITIES && (entry.kind == KIND_PTX || entry.kind == KIND_MACHINE))
            (entry.kind == KIND_PTX ? code->portable : code->machine)[entry.capability] = true;
    }
}

static void read_fatbins(const char *bytes, size_t length, struct gpu_code *code)
{
    struct fatbin header;
    for (size_t at = 0; at + sizeof header <= length;) {
        memcpy(&header, bytes + at, sizeof header);
        size_t room = length - at - sizeof header;
        bool whole =
            header.magic == FATBIN_MAGIC && header.header_size == sizeof header && header.size <= room;
        if (whole)
            read_entries(bytes + at + sizeof header, header.size, code);
        at += whole ? (sizeof header + header.size + 7) & ~(size_t)7 : 8;
    }
}

static void read_mentions(const char *bytes, size_t length, GHashTable *mentioned)
{
    const char *end = bytes + length;
    for (const char *at = bytes; (at = memmem(at, (size_t)(end - at), "libcu", 5)); at++) {
        size_t size = strnlen(at, MIN((size_t)(end - at), LONGEST_NAME));
        g_autofree char *name = g_strndup(at, size);
        const char *version = strstr(name, ".so");
        bool is_whole_name = at + size < end && !at[size] && version && at[size - 1] != '.' &&
                             !version[3 + strspn(version + 3, ".0123456789")];
        if (is_whole_name && family_of(name) < FAMILY_OTHER)
            g_hash_table_insert(mentioned, g_steal_pointer(&name), NULL);
    }
}

static bool links_to_cuda(Elf *elf, Elf_Data *dynamic, size_t strings)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED ? elf_strptr(elf, strings, entry.d_un.d_val) : NULL;
        if (name && family_of(name) != FAMILY_NONE)
            return true;
    }
    return false;
}

static void read_sections(Elf *elf, struct gpu_code *code, GHashTable *mentioned, bool *links)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        Elf_Data *data = name ? elf_getdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        if (strcmp(name, ".nv_fatbin") == 0)
            read_fatbins(data->d_buf, data->d_size, code);
        else if (strcmp(name, ".rodata") == 0)
            read_mentions(data->d_buf, data->d_size, mentioned);
        else if (header.sh_type == SHT_DYNAMIC)
            *links |= links_to_cuda(elf, data, header.sh_link);
    }
}

bool read_binary(const char *path, struct gpu_code *code, GHashTable *mentioned, bool *links)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_elf = elf && elf_kind(elf) == ELF_K_ELF;
    if (is_elf)
        read_sections(elf, code, mentioned, links);
    elf_end(elf);
    close(fd);
    return is_elf;
}
