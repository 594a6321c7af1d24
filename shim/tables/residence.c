#include "shim/tables/residence.h"

#include "common/system.h"
#include "shim/base/pages.h"
#include "shim/base/side_stack.h"
#include "shim/base/thread.h"

#include <sys/mman.h>
#include <unistd.h>

bool count_resident(uintptr_t start, uintptr_t end, uint64_t *bytes)
{
    unsigned char resident[16384];
    size_t page = (size_t)getpagesize(), pages = 0;
    for (uintptr_t at = start; at < end; at += sizeof resident * page) {
        size_t count = MIN(sizeof resident, (end - at) / page);
        if (mincore((void *)at, count * page, resident) != 0)
            return false;
        for (size_t i = 0; i < count; i++)
            pages += resident[i] & 1;
    }
    *bytes = pages * page;
    return true;
}

struct question {
    uintptr_t start, end;
    uint64_t absent;
};

static void answer_question(void *argument)
{
    struct question *question = argument;
    uint64_t resident;
    if (count_resident(question->start, question->end, &resident))
        question->absent = question->end - question->start - resident;
}

uint64_t count_absent(uintptr_t start, uint64_t length)
{
    uintptr_t page = (uintptr_t)getpagesize();
    struct question question = {(start + page - 1) & -page, (start + length) & -page, 0};
    if (question.start < question.end)
        run_on_side_stack(answer_question, &question);
    return question.absent;
}

/* gVisor's calls every mapped page resident. */
bool mincore_is_true(void)
{
    static enum { UNASKED, TRUE, FALSE } answer;
    void *page = answer ? NULL : raw_map(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (page) {
        unsigned char resident;
        answer = mincore(page, 1, &resident) == 0 && !(resident & 1) ? TRUE : FALSE;
        raw_unmap(page, 1);
    }
    return answer != FALSE;
}
