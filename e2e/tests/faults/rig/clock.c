// Preloaded into a process: moves its wall clock by as many seconds as the link $CLOCK_JUMP names.

#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
  if (syscall(SYS_clock_gettime, clock, now) != 0) return -1;
  const char *link = getenv("CLOCK_JUMP");
  char seconds[32] = "";
  if (clock == CLOCK_REALTIME && link && readlink(link, seconds, sizeof seconds - 1) > 0)
    now->tv_sec += atol(seconds);
  return 0;
}
