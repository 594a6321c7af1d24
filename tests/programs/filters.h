/* For programs that install a seccomp filter. */
#ifndef MLEAK_TESTS_FILTERS_H
#define MLEAK_TESTS_FILTERS_H

#include "support.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ON(value, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), ANSWER(action)
#define FILTER(rules) (&(struct sock_fprog){sizeof(rules) / sizeof *(rules), rules})

static inline void install_filter(const struct sock_fprog *filter)
{
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter));
}

#endif
