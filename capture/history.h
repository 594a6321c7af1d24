/* A site's history, which the shim thins and the command judges. Captures store these structures as they
 * are, so a change to them needs a new MLEAK_FORMAT_VERSION. */
#ifndef MLEAK_CAPTURE_HISTORY_H
#define MLEAK_CAPTURE_HISTORY_H

#include <stddef.h>
#include <stdint.h>

struct mleak_level {
    float bytes, count, variance;
};

/* From `tick` until the next point, the site never held less than `low`. */
struct mleak_point {
    float tick;
    struct mleak_level low;
};

/* Turns points into the lowest level within each of the first `epochs` epochs. Points that are out of order,
 * which a process killed while thinning its history leaves behind, are passed over. */
static inline void mleak_resample(const struct mleak_point *points, size_t count, unsigned shift,
                                  struct mleak_level *lows, size_t epochs)
{
    struct mleak_level level = {0};
    float reached = -1;
    size_t next = 0;
    for (size_t epoch = 0; epoch < epochs; epoch++) {
        float start = (float)((uint64_t)epoch << shift), end = (float)((uint64_t)(epoch + 1) << shift);
        struct mleak_level low = level;
        for (; next < count && points[next].tick < end; next++) {
            if (points[next].tick <= reached)
                continue;
            reached = points[next].tick;
            level = points[next].low;
            if (reached <= start)
                low = level;
            if (level.bytes < low.bytes)
                low.bytes = level.bytes, low.variance = level.variance;
            if (level.count < low.count)
                low.count = level.count;
        }
        lows[epoch] = low;
    }
}

#endif
