/* Streams, events and capture. */
#include "tests/cuda/driver/state.h"

#include <stdlib.h>

/* Outlives its stream, since events and unfinished work do. */
struct timeline {
    uint64_t submitted, finished;
    uint64_t capture; /* its id, or 0 */
    bool strict;
    int device;
    struct timeline *next;
};

static struct timeline *timelines;
static struct test_fill latest_fill;
static __thread CUstreamCaptureMode capture_mode;

static struct timeline *timeline_in(struct timeline **slot, int device)
{
    if (!*slot) {
        *slot = calloc(1, sizeof **slot);
        (*slot)->device = device;
        (*slot)->next = timelines;
        timelines = *slot;
    }
    return *slot;
}

static struct timeline *timeline_of(CUstream stream)
{
    static struct timeline *legacy[MOST_DEVICES];
    static __thread struct timeline *own;
    if ((uintptr_t)stream > 2)
        return timeline_in(&stream->timeline, stream->device);
    int device = current ? current->device : 0;
    return timeline_in(stream == CU_STREAM_PER_THREAD ? &own : &legacy[device], device);
}

bool is_stream(CUstream stream)
{
    return (uintptr_t)stream <= 2 || find(STREAM, (uintptr_t)stream);
}

bool is_capturing(CUstream stream)
{
    return timeline_of(stream)->capture;
}

static bool device_is_capturing(int device)
{
    for (const struct timeline *timeline = timelines; timeline; timeline = timeline->next)
        if (timeline->capture && timeline->device == device)
            return true;
    return false;
}

bool capture_forbids(void)
{
    for (const struct timeline *timeline = timelines; timeline; timeline = timeline->next)
        if (timeline->capture && timeline->strict)
            return capture_mode != CAPTURE_RELAXED;
    return false;
}

void finish_all_work(void)
{
    for (struct timeline *timeline = timelines; timeline; timeline = timeline->next)
        if (timeline->device == current->device)
            timeline->finished = timeline->submitted;
}

uint64_t test_driver_submit(CUstream stream)
{
    LOCKED;
    return ++timeline_of(stream)->submitted;
}

static void finish(struct timeline *timeline, uint64_t up_to)
{
    up_to = up_to < timeline->submitted ? up_to : timeline->submitted;
    timeline->finished = up_to > timeline->finished ? up_to : timeline->finished;
}

void test_driver_finish(CUstream stream, uint64_t up_to)
{
    LOCKED;
    finish(timeline_of(stream), up_to);
}

uint64_t test_driver_finished(CUstream stream)
{
    LOCKED;
    return timeline_of(stream)->finished;
}

CUresult cuStreamCreate(CUstream *out, unsigned flags)
{
    CALL_IN_CONTEXT;
    REQUIRE(flags < 2);
    *out = create(STREAM, 0, current);
    return DRIVER_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *out, unsigned flags, int priority)
{
    (void)priority;
    return cuStreamCreate(out, flags);
}

CUresult cuGreenCtxStreamCreate(CUstream *out, CUgreenCtx context, unsigned flags, int priority)
{
    CALL;
    (void)priority;
    REQUIRE(find(GREEN_CONTEXT, (uintptr_t)context) && flags == 1);
    (*out = create(STREAM, 0, NULL))->device = context->device;
    return DRIVER_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    CALL;
    return release(__func__, STREAM, (uintptr_t)stream);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    CALL;
    REQUIRE(is_stream(stream));
    *context = (uintptr_t)stream <= 2 ? current : stream->context;
    return *context ? DRIVER_SUCCESS : DRIVER_INVALID_CONTEXT;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    CALL;
    REQUIRE(is_stream(stream) && !is_capturing(stream));
    finish(timeline_of(stream), UINT64_MAX);
    return DRIVER_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    CALL_IN_CONTEXT;
    REQUIRE(!device_is_capturing(current->device));
    finish_all_work();
    return DRIVER_SUCCESS;
}

CUresult cuEventCreate(CUevent *out, unsigned flags)
{
    CALL_IN_CONTEXT;
    REQUIRE(flags < 8);
    *out = create(EVENT, 0, current);
    return DRIVER_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    CALL;
    return release(__func__, EVENT, (uintptr_t)event);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    CALL;
    REQUIRE(find(EVENT, (uintptr_t)event) && is_stream(stream));
    const struct driver_object *owner = find(STREAM, (uintptr_t)stream) ? stream->context : current;
    REQUIRE(owner == event->context);
    event->timeline = timeline_of(stream);
    event->position = event->timeline->capture ? UINT64_MAX : event->timeline->submitted;
    return DRIVER_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    CALL;
    bool was_captured = find(EVENT, (uintptr_t)event) && event->position == UINT64_MAX;
    REQUIRE(find(EVENT, (uintptr_t)event) && !was_captured && !capture_forbids());
    return !event->timeline || event->timeline->finished >= event->position ? DRIVER_SUCCESS
                                                                            : DRIVER_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event)
{
    CALL;
    CUresult state = cuEventQuery(event);
    if (state != DRIVER_NOT_READY)
        return state;
    finish(event->timeline, event->position);
    return DRIVER_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CALL;
    CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return DRIVER_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    CALL;
    REQUIRE((uintptr_t)stream >= 2 && is_stream(stream) && !is_capturing(stream));
    static uint64_t captures;
    timeline_of(stream)->capture = ++captures;
    timeline_of(stream)->strict = mode != CAPTURE_RELAXED;
    return DRIVER_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    CALL;
    REQUIRE(is_stream(stream));
    *status = is_capturing(stream);
    return DRIVER_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *capture,
                                   CUgraph *graph, const CUgraphNode **last, size_t *count)
{
    CALL;
    REQUIRE(is_stream(stream) && !graph && !last);
    if (count)
        *count = 0;
    if (capture)
        *capture = timeline_of(stream)->capture;
    *status = is_capturing(stream);
    return DRIVER_SUCCESS;
}

/* Only for drawing a stream into a capture. */
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    CALL;
    REQUIRE(is_stream(stream) && find(EVENT, (uintptr_t)event) && event->position == UINT64_MAX && !flags);
    timeline_of(stream)->capture = event->timeline->capture;
    timeline_of(stream)->strict = event->timeline->strict;
    return DRIVER_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t size, CUstream stream)
{
    CALL_IN_CONTEXT;
    REQUIRE(is_stream(stream) && test_driver_reaches(current->device, address, size));
    timeline_of(stream)->submitted += !is_capturing(stream);
    latest_fill = (struct test_fill){latest_fill.count + 1, address, size, stream, value};
    return DRIVER_SUCCESS;
}

struct test_fill test_driver_fills(void)
{
    LOCKED;
    return latest_fill;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *out)
{
    CALL;
    REQUIRE(is_stream(stream) && is_capturing(stream));
    uint64_t capture = timeline_of(stream)->capture;
    for (struct timeline *timeline = timelines; timeline; timeline = timeline->next)
        if (timeline->capture == capture)
            timeline->capture = 0;
    return cuGraphCreate(out, 0);
}
