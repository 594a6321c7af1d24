/* The libraries that only remote stores need. They are opened at first use and called through `lib`, so a
 * program that stays with local files neither loads them nor needs them installed. */
#ifndef MLEAK_IO_REMOTE_LIBRARIES_H
#define MLEAK_IO_REMOTE_LIBRARIES_H

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <expat.h>
#include <jansson.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

/* clang-format off */
#define CURL_FUNCTIONS(F) \
    F(curl_global_init) F(curl_getdate) F(curl_slist_append) F(curl_slist_free_all) \
    F(curl_easy_init) F(curl_easy_cleanup) F(curl_easy_reset) F(curl_easy_setopt) F(curl_easy_strerror) \
    F(curl_easy_pause) \
    F(curl_multi_init) F(curl_multi_cleanup) F(curl_multi_setopt) F(curl_multi_add_handle) \
    F(curl_multi_remove_handle) F(curl_multi_socket_action) F(curl_multi_timeout) F(curl_multi_info_read)
#define EXPAT_FUNCTIONS(F) \
    F(XML_ParserCreate) F(XML_ParserFree) F(XML_Parse) F(XML_StopParser) F(XML_SetUserData) \
    F(XML_SetElementHandler) F(XML_SetCharacterDataHandler) F(XML_SetStartDoctypeDeclHandler)
#define JANSSON_FUNCTIONS(F) \
    F(json_loadb) F(json_delete) F(json_object_get) F(json_string_value) F(json_number_value) \
    F(json_pack) F(json_dumpb)
#define CRYPTO_FUNCTIONS(F) \
    F(EVP_sha256) F(EVP_md5) F(EVP_MD_CTX_new) F(EVP_MD_CTX_free) F(EVP_DigestInit_ex) F(EVP_DigestUpdate) \
    F(EVP_DigestFinal_ex) F(EVP_DigestSignInit) F(EVP_DigestSign) F(EVP_EncodeBlock) F(EVP_PKEY_free) \
    F(HMAC) F(BIO_new_mem_buf) F(BIO_free) F(PEM_read_bio_PrivateKey) F(ERR_clear_error)
/* clang-format on */

struct libraries {
#define DECLARE(name) __typeof__(name) *name;
    CURL_FUNCTIONS(DECLARE) EXPAT_FUNCTIONS(DECLARE) JANSSON_FUNCTIONS(DECLARE) CRYPTO_FUNCTIONS(DECLARE)
#undef DECLARE
};

extern struct libraries lib;

/* Returns NULL, or what is missing and the package that has it. */
const char *load_libraries(void);

#endif
