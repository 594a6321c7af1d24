#include "shim/writer/writer.h"

#include "common/system.h"
#include "shim/base/map.h"
#include "shim/base/notice.h"
#include "shim/base/side_stack.h"
#include "shim/base/thread.h"
#include "shim/writer/file.h"

enum { LONGEST_STRING = 4096 };

/* About what the shortest process writes, reserved together with the header. */
enum { FIRST_RECORDS = 4096 };

/* Kept free for capture_append_urgent. */
enum { SPARE_ROOM = 1024 };

struct mleak_header *capture;

static struct map interned;
static bool out_of_room;

bool capture_create(const char *folder, size_t limit)
{
    struct mleak_header *header = file_create(folder, limit, sizeof *capture + FIRST_RECORDS);
    if (!header)
        return false;
    capture = header;
    interned = (struct map){0};
    out_of_room = false;
    memcpy(capture->magic, MLEAK_MAGIC, sizeof capture->magic);
    capture->version = MLEAK_FORMAT_VERSION;
    capture->length = capture->header_length = sizeof *capture;
    capture->samples_offset = offsetof(struct mleak_header, now);
    capture->sample_size = sizeof capture->now;
    /* Withdrawn by capture_seal, so only a process that dies between two writes keeps it. */
    if (!file_is_mapped())
        capture->losses = 1u << MLEAK_LOSS_UNWRITTEN;
    return true;
}

bool capture_publish(void)
{
    return file_publish(capture->length);
}

void capture_detach(void)
{
    file_detach();
}

static void explain_loss(void *loss)
{
    notice("this run's record is incomplete: %s", mleak_loss_explanation(*(enum mleak_loss *)loss));
}

void capture_note_loss(enum mleak_loss loss)
{
    uint32_t before = __atomic_fetch_or(&capture->losses, 1u << loss, __ATOMIC_RELAXED);
    if (!(before & ~(1u << MLEAK_LOSS_UNWRITTEN)))
        run_on_side_stack(explain_loss, &loss);
}

static bool make_room(size_t length)
{
    if (out_of_room)
        return false;
    enum reservation outcome = file_reserve(capture->length + length + SPARE_ROOM);
    if (outcome == RESERVED)
        return true;
    out_of_room = true;
    capture_note_loss(outcome == OVER_LIMIT ? MLEAK_LOSS_CAPTURE_FULL : MLEAK_LOSS_NO_SPACE);
    return false;
}

/* Returns the new record, zeroed but for its tag. Readers cannot see it before `publish`. */
static void *begin_record(enum mleak_record_type type, size_t length, bool urgent)
{
    length = (length + 7) & ~(size_t)7;
    if (!(urgent && capture->length + length <= file_reserved()) && !make_room(length))
        return NULL;
    uint32_t *tag = (uint32_t *)((char *)capture + capture->length);
    *tag = MLEAK_TAG(type, length);
    return tag;
}

static mleak_ref publish(const void *record)
{
    mleak_ref ref = (mleak_ref)capture->length;
    __atomic_store_n(&capture->length, ref + MLEAK_TAG_LENGTH(*(const uint32_t *)record), __ATOMIC_RELEASE);
    __atomic_thread_fence(__ATOMIC_RELEASE); /* a record is published before anything refers to it */
    return ref;
}

static mleak_ref complete(uint32_t *tag, const void *record, size_t size)
{
    if (!tag)
        return 0;
    memcpy(tag + 1, (const uint32_t *)record + 1, size - sizeof *tag);
    return publish(tag);
}

mleak_ref capture_append(enum mleak_record_type type, const void *record, size_t size, size_t length)
{
    return complete(begin_record(type, length, false), record, size);
}

mleak_ref capture_append_urgent(enum mleak_record_type type, const void *record, size_t size)
{
    return complete(begin_record(type, size, true), record, size);
}

static mleak_ref remember(uint64_t hash, mleak_ref ref)
{
    if (ref && !map_put(&interned, hash, ref))
        capture_note_loss(MLEAK_LOSS_NO_MEMORY);
    return ref;
}

mleak_ref capture_intern(enum mleak_record_type type, const void *record, size_t size)
{
    uint64_t hash = mleak_hash(type, record, size);
    mleak_ref known = map_get(&interned, hash);
    return known ? known : remember(hash, capture_append(type, record, size, size));
}

mleak_ref capture_string(const char *text, size_t length)
{
    length = MIN(length, LONGEST_STRING);
    uint64_t hash = mleak_hash(MLEAK_RECORD_STRING, text, length);
    mleak_ref known = map_get(&interned, hash);
    if (known)
        return known;
    struct mleak_string *string = begin_record(MLEAK_RECORD_STRING, sizeof *string + length + 1, false);
    if (!string)
        return 0;
    string->length = (uint32_t)length;
    memcpy(string->text, text, length);
    return remember(hash, publish(string));
}

void *capture_next(enum mleak_record_type type, const void *record)
{
    mleak_ref ref = record ? REF_OF(record) + MLEAK_TAG_LENGTH(*(const uint32_t *)record) : sizeof *capture;
    while (ref < capture->length) {
        uint32_t *tag = (uint32_t *)((char *)capture + ref);
        if (MLEAK_TAG_TYPE(*tag) == type)
            return tag;
        ref += MLEAK_TAG_LENGTH(*tag);
    }
    return NULL;
}

void capture_flush(bool force)
{
    enum { SHORTEST_PAUSE_NS = 500000000, PAUSE_PER_WRITE = 50 };
    static uint64_t due;
    uint64_t start = time_ns(CLOCK_MONOTONIC);
    if (file_is_mapped() || (start < due && !force))
        return;
    /* A failure leaves the previous copy, which says that its end is missing. */
    file_write(capture->length);
    due = start + MAX(SHORTEST_PAUSE_NS, (time_ns(CLOCK_MONOTONIC) - start) * PAUSE_PER_WRITE);
}

void capture_seal(void)
{
    capture->losses &= ~(1u << MLEAK_LOSS_UNWRITTEN);
    __atomic_store_n(&capture->checksum, mleak_checksum(capture), __ATOMIC_RELEASE);
    file_finish(capture->length);
}
