#include "shim/hooks/cuda/arrays.h"

#include "shim/base/thread.h"

static uint64_t bits_per_element(unsigned format, unsigned channels)
{
    static const struct {
        unsigned char first, last, bits;
        bool per_channel;
    } formats[] = {
        {0x01, 0x01, 8, true},  {0x02, 0x02, 16, true}, {0x03, 0x03, 32, true}, /* unsigned */
        {0x08, 0x08, 8, true},  {0x09, 0x09, 16, true}, {0x0a, 0x0a, 32, true}, /* signed */
        {0x10, 0x10, 16, true}, {0x20, 0x20, 32, true},                         /* floating point */
        {0xc0, 0xc2, 8, true},  {0xc3, 0xc5, 16, true},                         /* normalised */
        {0xc6, 0xc8, 8, true},  {0xc9, 0xcb, 16, true}, {0x50, 0x50, 32, false},
        {0x91, 0x92, 4, false}, {0x93, 0x96, 8, false}, /* block-compressed */
        {0x97, 0x98, 4, false}, {0x99, 0x9e, 8, false},
    };
    enum { TYPICAL_OF_VIDEO = 16 };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (format >= formats[i].first && format <= formats[i].last)
            return (uint64_t)formats[i].bits * (formats[i].per_channel ? channels : 1);
    return TYPICAL_OF_VIDEO;
}

uint64_t volume_bytes(const struct driver_volume *shape, unsigned levels)
{
    if (shape->flags & (ARRAY_SPARSE | ARRAY_DEFERRED)) /* their memory comes from cuMemCreate */
        return 0;
    bool depth_is_layers = shape->flags & (ARRAY_LAYERED | ARRAY_CUBEMAP);
    uint64_t elements = 0,
             longest = MAX(MAX(shape->width, shape->height), depth_is_layers ? 1 : shape->depth);
    for (unsigned level = 0; level < MIN(MAX(levels, 1), 64) && longest >> level; level++)
        elements += MAX(shape->width >> level, 1) * MAX(shape->height >> level, 1) *
                    MAX(shape->depth >> (depth_is_layers ? 0 : level), 1);
    return elements * bits_per_element(shape->format, shape->channels) / 8;
}

uint64_t array_bytes(const struct driver_array *shape)
{
    return volume_bytes(
        &(struct driver_volume){shape->width, shape->height, 0, shape->format, shape->channels, 0}, 1);
}
