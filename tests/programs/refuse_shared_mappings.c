/* Runs a command whose writable shared mappings fail, as they do on some network and FUSE file systems. */
#include "filters.h"

#include <errno.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mmap, 0, 5),
        LOAD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JSET, PROT_WRITE, 0, 3),
        LOAD(args[3]),
        BPF_JUMP(BPF_JMP | BPF_JSET, MAP_SHARED, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENODEV),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    install_filter(FILTER(rules));
    return execvp(argv[1], argv + 1);
}
