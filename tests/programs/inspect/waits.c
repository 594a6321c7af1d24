/* Waits in calls that a stop would break, and counts signals. For each line that it is given, it prints how
 * many calls failed with EINTR and how many signals came. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static atomic_int interruptions, signals;

static void note(long result)
{
    interruptions += result < 0 && errno == EINTR;
}

static void *wait_for_events(void *milliseconds)
{
    for (int epoll = epoll_create1(0);;)
        note(epoll_wait(epoll, &(struct epoll_event){0}, 1, (int)(long)milliseconds));
    return NULL;
}

static void *wait_for_signal(void *unused)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR2);
    for (;;)
        note(sigtimedwait(&wanted, NULL, &(struct timespec){.tv_sec = 1000}));
    return unused;
}

static void *wait_for_data(void *unused)
{
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = 30000}, sizeof(struct timeval));
    for (char byte;;)
        note(recv(ends[0], &byte, 1, 0));
    return unused;
}

static void *take_signals(void *unused)
{
    sigset_t counted;
    sigemptyset(&counted);
    sigaddset(&counted, SIGRTMIN);
    pthread_sigmask(SIG_UNBLOCK, &counted, NULL);
    for (;;)
        pause();
    return unused;
}

static void count(int signal)
{
    signals += signal == SIGRTMIN;
}

int main(int given, char **arguments)
{
    if (given > 1 && strcmp(arguments[1], "undumpable") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    signal(SIGRTMIN, count);
    pthread_t thread;
    pthread_create(&thread, NULL, take_signals, NULL);
    pthread_create(&thread, NULL, wait_for_events, (void *)-1L);
    pthread_create(&thread, NULL, wait_for_events, (void *)2L);
    pthread_create(&thread, NULL, wait_for_signal, NULL);
    pthread_create(&thread, NULL, wait_for_data, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (char line[16]; fgets(line, sizeof line, stdin);)
        printf("%d %d\n", interruptions, signals);
    return 0;
}
