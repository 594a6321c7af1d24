#include "cpython/members.h"

enum { MOST_STEPS = 1 << 14 };

struct cpython_member_cursor cpython_first_member(const struct cpython *python, uintptr_t type,
                                                  uintptr_t last_type)
{
    return (struct cpython_member_cursor){type, last_type,
                                          cpython_word_of(python, type, CPYTHON_TYPE_MEMBERS), 0};
}

static bool holds_object(const struct cpython *python, const struct cpython_member *member)
{
    return (member->type == CPYTHON_MEMBER_OBJECT || member->type == CPYTHON_MEMBER_OBJECT_EX) &&
           member->offset >= cpython_body(python, CPYTHON_HEAD_SIZE) &&
           member->offset < CPYTHON_LARGEST_OBJECT && member->offset % CPYTHON_WORD == 0;
}

bool cpython_next_member(const struct cpython *python, struct cpython_member_cursor *cursor,
                         struct cpython_member *member)
{
    while (cursor->type && cursor->type != cursor->last_type && cursor->steps++ < MOST_STEPS) {
        member->name = 0;
        if (cursor->next)
            cpython_read(&python->memory, cursor->next, member, sizeof *member);
        if (member->name) {
            cursor->next += sizeof *member;
            if (holds_object(python, member))
                return true;
        } else if ((cursor->type = cpython_word_of(python, cursor->type, CPYTHON_TYPE_BASE))) {
            cursor->next = cpython_word_of(python, cursor->type, CPYTHON_TYPE_MEMBERS);
        }
    }
    return false;
}
