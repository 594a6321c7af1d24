#include "io/remote/store/upload.h"

#include "io/remote/base/xml.h"
#include "io/remote/store/call.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum {
    FIRST_PART_SIZE = 8 << 20,
    PARTS_OF_EACH_SIZE = 1000,
    MOST_PARTS = 10000,
    COPIED_PART_SIZE = 1 << 30,
    PARTS_PER_RUN = 32,
    LONGEST_ID = 1024,
    ABORT_MS = 3000,
};

struct part {
    struct call call;
    struct text query;
};

size_t upload_part_size(const struct upload *upload)
{
    unsigned parts = upload->parts < MOST_PARTS ? upload->parts : MOST_PARTS - 1;
    return (size_t)FIRST_PART_SIZE << parts / PARTS_OF_EACH_SIZE;
}

static mleak_io_code make_nonce(struct upload *upload, struct mleak_io_error *error)
{
    unsigned char random[16];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return io_fail_system(error, upload->at->path, errno);
    to_hex(random, sizeof random, upload->nonce);
    return MLEAK_IO_OK;
}

static mleak_io_code initiate(struct upload *upload, bool *has_nonce, struct mleak_io_error *error)
{
    IO_TRY(make_nonce(upload, error));
    char id[LONGEST_ID + 1];
    struct call call;
    call_init(&call, upload->at, upload->key, "POST");
    call.query = "uploads=";
    call.nonce = upload->nonce;
    call.answer_path = "InitiateMultipartUploadResult/UploadId";
    call.answer = id;
    call.answer_size = sizeof id;
    IO_TRY(requests_run(&call.request, error));
    *has_nonce = !call.used_wrong_headers;
    text_add(&upload->query, "uploadId=");
    text_add_encoded(&upload->query, id, "");
    text_add(&upload->manifest, "<CompleteMultipartUpload>");
    return upload->query.failed ? io_fail_memory(error, upload->at->path) : MLEAK_IO_OK;
}

static mleak_io_code begin(struct upload *upload, struct mleak_io_error *error)
{
    bool has_nonce = true;
    if (!upload->query.length)
        IO_TRY(initiate(upload, &has_nonce, error));
    if (has_nonce)
        return MLEAK_IO_OK;
    /* Only its reply has shown which headers this server takes. */
    upload_abort(upload);
    return initiate(upload, &has_nonce, error);
}

/* Sends the parts of `*rest`, up to PARTS_PER_RUN of them. If `model` copies, `rest` has only a range. */
static mleak_io_code send_run(struct upload *upload, const struct call *model, struct payload *rest,
                              uint64_t part_size, struct part *parts, struct mleak_io_error *error)
{
    unsigned count = 0;
    bool has_memory = true;
    for (; count < PARTS_PER_RUN && rest->length; count++) {
        struct payload slice = payload_slice(*rest, 0, part_size);
        *rest = payload_slice(*rest, slice.length, UINT64_MAX);
        upload->size += slice.length;
        struct part *part = &parts[count];
        *part = (struct part){.call = *model};
        text_format(&part->query, "partNumber=%u&%s", upload->parts + count + 1, upload->query.data);
        has_memory &= !part->query.failed;
        part->call.query = part->query.data;
        part->call.request.processing_ms = processing_time_for(slice.length);
        if (model->source.at)
            set_range(part->call.source.range, slice.offset, slice.length);
        else
            part->call.request.payload = slice;
        if (count)
            parts[count - 1].call.request.next = &part->call.request;
    }
    mleak_io_code code = has_memory ? MLEAK_IO_OK : io_fail_memory(error, upload->at->path);
    if (code == MLEAK_IO_OK && upload->parts + count > MOST_PARTS)
        code = io_fail_system(error, upload->at->path, EFBIG);
    if (code == MLEAK_IO_OK)
        code = requests_run(&parts->call.request, error);
    for (struct part *part = parts; part < parts + count; part++) {
        text_format(&upload->manifest, "<Part><PartNumber>%u</PartNumber><ETag>", ++upload->parts);
        xml_add_escaped(&upload->manifest, part->call.request.reply.etag);
        text_add(&upload->manifest, "</ETag></Part>");
        text_free(&part->query);
    }
    return code;
}

static mleak_io_code send_parts(struct upload *upload, const struct call *model, struct payload rest,
                                uint64_t part_size, struct mleak_io_error *error)
{
    IO_TRY(begin(upload, error));
    struct part *parts = malloc(PARTS_PER_RUN * sizeof *parts);
    mleak_io_code code = parts ? MLEAK_IO_OK : io_fail_memory(error, upload->at->path);
    while (code == MLEAK_IO_OK && rest.length)
        code = send_run(upload, model, &rest, part_size, parts, error);
    free(parts);
    return code;
}

mleak_io_code upload_send(struct upload *upload, struct payload payload, struct mleak_io_error *error)
{
    struct call model;
    call_init(&model, upload->at, upload->key, "PUT");
    return send_parts(upload, &model, payload, upload_part_size(upload), error);
}

mleak_io_code upload_copy(struct upload *upload, const struct location *from, const char *key,
                          const struct version *version, struct mleak_io_error *error)
{
    struct call model;
    call_init(&model, upload->at, upload->key, "PUT");
    model.source.at = from;
    model.source.key = key;
    model.source.etag = version->etag;
    model.answer_path = "CopyPartResult/ETag";
    /* Equal parts, because more may follow, and only the very last may be small. */
    uint64_t count = version->size / COPIED_PART_SIZE + 1;
    return send_parts(upload, &model, (struct payload){.length = version->size}, version->size / count + 1,
                      error);
}

bool upload_is_simple(const struct upload *upload, uint64_t rest)
{
    return !upload->query.length && rest <= 2 * (uint64_t)FIRST_PART_SIZE;
}

/*
 * If the reply to a commit is lost, its repetition finds the upload gone, or the name taken. The nonce in the
 * object's metadata tells whether that was our own doing.
 */
static mleak_io_code run_commit(struct upload *upload, struct call *call, struct version *version,
                                struct mleak_io_error *error)
{
    call->only_if_absent = upload->only_if_absent;
    call->request.processing_ms = processing_time_for(upload->size);
    mleak_io_code code = requests_run(&call->request, error);
    if (code == MLEAK_IO_OK) {
        *version = (struct version){.known = true, .size = upload->size};
        copy_string(version->etag, sizeof version->etag, call->request.reply.etag);
    } else if (upload->nonce[0] && (code == MLEAK_IO_NOT_FOUND || code == MLEAK_IO_ALREADY_EXISTS) &&
               object_head(upload->at, upload->key, version, NULL) == MLEAK_IO_OK &&
               strcmp(version->nonce, upload->nonce) == 0) {
        code = MLEAK_IO_OK;
    }
    if (code == MLEAK_IO_OK) {
        upload_forget(upload);
        upload->only_if_absent = false;
    }
    return code;
}

mleak_io_code upload_commit(struct upload *upload, struct payload rest, struct version *version,
                            struct mleak_io_error *error)
{
    struct call call;
    if (upload_is_simple(upload, rest.length)) {
        if (upload->only_if_absent)
            IO_TRY(make_nonce(upload, error));
        call_init(&call, upload->at, upload->key, "PUT");
        call.request.payload = rest;
        call.nonce = upload->nonce;
        upload->size = rest.length;
        return run_commit(upload, &call, version, error);
    }
    IO_TRY(upload_send(upload, rest, error));
    text_add(&upload->manifest, "</CompleteMultipartUpload>");
    if (upload->manifest.failed)
        return io_fail_memory(error, upload->at->path);
    call_init(&call, upload->at, upload->key, "POST");
    call.query = upload->query.data;
    call.request.payload = (struct payload){.data = upload->manifest.data, .length = upload->manifest.length};
    call.answer_path = "CompleteMultipartUploadResult/ETag";
    return run_commit(upload, &call, version, error);
}

void upload_forget(struct upload *upload)
{
    text_free(&upload->query);
    text_free(&upload->manifest);
    *upload = (struct upload){.at = upload->at, .key = upload->key, .only_if_absent = upload->only_if_absent};
}

void upload_abort(struct upload *upload)
{
    if (upload->query.length) {
        struct call call;
        call_init(&call, upload->at, upload->key, "DELETE");
        call.query = upload->query.data;
        /* Briefly: the store may be down, or the user waiting after Ctrl-C. */
        call.request.is_cleanup = true;
        if (call.request.retry_policy.give_up_ms > ABORT_MS)
            call.request.retry_policy.give_up_ms = ABORT_MS;
        requests_run(&call.request, NULL);
    }
    upload_forget(upload);
}
