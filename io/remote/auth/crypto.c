#include "io/remote/auth/crypto.h"

#include "io/remote/base/libraries.h"

#include <string.h>

enum { FILE_PIECE = 64 << 10, LONGEST_SIGNATURE = 1024 };

static bool digest_file(EVP_MD_CTX *context, const struct payload *payload)
{
    char *piece = malloc(FILE_PIECE);
    bool good = piece;
    for (uint64_t at = 0; good && at < payload->length; at += FILE_PIECE) {
        size_t size = (size_t)payload_slice(*payload, at, FILE_PIECE).length;
        good = payload_read(payload, at, piece, size) && lib.EVP_DigestUpdate(context, piece, size);
    }
    free(piece);
    return good;
}

static bool digest(const EVP_MD *kind, const struct payload *payload, unsigned char *result, unsigned *size)
{
    EVP_MD_CTX *context = lib.EVP_MD_CTX_new();
    bool good = context && lib.EVP_DigestInit_ex(context, kind, NULL);
    if (good && payload->length)
        good = payload->data ? lib.EVP_DigestUpdate(context, payload->data + payload->offset, payload->length)
                             : digest_file(context, payload);
    good = good && lib.EVP_DigestFinal_ex(context, result, size);
    lib.EVP_MD_CTX_free(context);
    return good;
}

void to_hex(const unsigned char *bytes, size_t size, char *text)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *text++ = digits[bytes[i] >> 4];
        *text++ = digits[bytes[i] & 15];
    }
    *text = '\0';
}

bool sha256_in_hex(const struct payload *payload, char text[DIGEST_TEXT_SIZE])
{
    unsigned char result[EVP_MAX_MD_SIZE];
    unsigned size;
    if (!digest(lib.EVP_sha256(), payload, result, &size))
        return false;
    to_hex(result, size, text);
    return true;
}

bool md5_in_base64(const struct payload *payload, char text[DIGEST_TEXT_SIZE])
{
    unsigned char result[EVP_MAX_MD_SIZE];
    unsigned size;
    return digest(lib.EVP_md5(), payload, result, &size) &&
           lib.EVP_EncodeBlock((unsigned char *)text, result, (int)size);
}

bool hmac_sha256(const void *key, size_t key_size, const char *message, unsigned char result[SHA256_SIZE])
{
    return lib.HMAC(lib.EVP_sha256(), key, (int)key_size, (const unsigned char *)message, strlen(message),
                    result, NULL);
}

void add_base64url(struct text *text, const void *data, size_t size)
{
    for (size_t at = 0; at < size; at += 3) {
        char group[5];
        lib.EVP_EncodeBlock((unsigned char *)group, (const unsigned char *)data + at,
                            size - at < 3 ? (int)(size - at) : 3);
        for (const char *c = group; *c && *c != '='; c++)
            text_append(text, *c == '+' ? "-" : *c == '/' ? "_" : c, 1);
    }
}

/* Without this, OpenSSL would ask on the terminal for the password of an encrypted key. */
static int refuse_password(char *password, int size, int writing, void *context)
{
    (void)password, (void)size, (void)writing, (void)context;
    return -1;
}

bool sign_web_token(struct text *token, const char *private_key_pem)
{
    BIO *source = lib.BIO_new_mem_buf(private_key_pem, -1);
    EVP_PKEY *key = source ? lib.PEM_read_bio_PrivateKey(source, NULL, refuse_password, NULL) : NULL;
    EVP_MD_CTX *context = lib.EVP_MD_CTX_new();
    unsigned char signature[LONGEST_SIGNATURE];
    size_t size = sizeof signature;
    bool good = key && context && lib.EVP_DigestSignInit(context, NULL, lib.EVP_sha256(), NULL, key) == 1 &&
                lib.EVP_DigestSign(context, signature, &size, (const unsigned char *)text_string(token),
                                   token->length) == 1;
    if (good) {
        text_add(token, ".");
        add_base64url(token, signature, size);
    }
    lib.EVP_MD_CTX_free(context);
    lib.EVP_PKEY_free(key);
    lib.BIO_free(source);
    /* The program's own OpenSSL calls must not find our errors in the thread's queue. */
    lib.ERR_clear_error();
    return good;
}
