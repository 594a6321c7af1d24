#ifndef MLEAK_IO_REMOTE_LOCATION_H
#define MLEAK_IO_REMOTE_LOCATION_H

#include "io/remote/auth/providers.h"

enum { BUCKET_SIZE = 256, LONGEST_KEY = 1024 };

/* A path taken apart, with the settings that held when it was. */
struct location {
    const char *path; /* the user's, borrowed */
    enum provider provider;
    struct retry_policy retry_policy;
    char bucket[BUCKET_SIZE];
    char key[LONGEST_KEY + 1]; /* without final slashes; empty for the bucket itself */
    bool names_directory;      /* the bucket, or a path that ends in a slash */
};

/* Every operation starts here, so this also loads the libraries. */
mleak_io_code locate(const char *path, struct location *at, struct mleak_io_error *error);

/* What the keys inside a directory start with. */
struct prefix {
    char text[LONGEST_KEY + 2];
};

struct prefix prefix_of(const struct location *at);
bool same_bucket(const struct location *a, const struct location *b);

/* Adds the URL of a key, and says where its host and its path begin. */
void add_url(struct text *url, const struct location *at, const char *key, const char *endpoint,
             const char *region, bool uses_fips, size_t *host_start, size_t *path_start);

/* What the store's replies have shown of a bucket. */
void region_recall(const struct location *at,
                   char region[REGION_SIZE]); /* changes nothing if none is known */
void region_remember(const struct location *at, const char *region);
bool bucket_needs_md5(const struct location *at);
void bucket_remember_md5(const struct location *at);

#endif
