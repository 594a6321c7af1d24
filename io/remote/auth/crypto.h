/* Hashes and signatures, on OpenSSL. Each returns false if that fails. */
#ifndef MLEAK_IO_REMOTE_CRYPTO_H
#define MLEAK_IO_REMOTE_CRYPTO_H

#include "io/remote/http/request.h"

enum { SHA256_SIZE = 32, DIGEST_TEXT_SIZE = 2 * SHA256_SIZE + 1 };

bool sha256_in_hex(const struct payload *payload, char text[DIGEST_TEXT_SIZE]);
bool md5_in_base64(const struct payload *payload, char text[DIGEST_TEXT_SIZE]);
bool hmac_sha256(const void *key, size_t key_size, const char *message, unsigned char result[SHA256_SIZE]);
void to_hex(const unsigned char *bytes, size_t size, char *text);

void add_base64url(struct text *text, const void *data, size_t size);

/* Appends a dot and the RS256 signature of what `token` holds. False, too, if the key is not one. */
bool sign_web_token(struct text *token, const char *private_key_pem);

#endif
