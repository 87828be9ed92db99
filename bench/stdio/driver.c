// Keeps calls in flight on stdout, counts their answers on stdin, and reports as JSON on stderr.
//
//   driver PARAMS IN_FLIGHT SECONDS CALLS_A_SECOND    (0 for no limit)

#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const int GRACE_SECONDS = 30;
static long sent, answered, bytes, errors;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void send_up_to(long total, const char *params) {
  while (sent < total)
    printf("{\"jsonrpc\":\"2.0\",\"id\":%ld,\"method\":\"tools/call\",\"params\":%s}\n", ++sent,
           params);
  fflush(stdout);
}

static void read_answers(void) {
  static char input[1 << 16];
  static size_t held;
  ssize_t got = read(STDIN_FILENO, input + held, sizeof input - held);
  if (got <= 0) exit(1);
  bytes += got;
  char *line = input, *end = input + held + got;
  for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
    *newline = '\0';
    answered++;
    if (!strstr(line, "\"result\":")) errors++;
  }
  held = end - line;
  memmove(input, line, held);
}

int main(int count, char **arguments) {
  static char output[1 << 16];
  if (count != 5) return 2;
  long in_flight = atol(arguments[2]);
  double seconds = atof(arguments[3]), rate = atof(arguments[4]);
  setvbuf(stdout, output, _IOFBF, sizeof output);
  // An answer that never comes ends the program.
  alarm(seconds + GRACE_SECONDS);

  double began = now();
  for (double elapsed; (elapsed = now() - began) < seconds;) {
    if (rate > 0 && sent > elapsed * rate) {
      usleep((sent / rate - elapsed) * 1e6);
      continue;
    }
    send_up_to(answered + in_flight, arguments[1]);
    read_answers();
  }
  while (answered < sent) read_answers();
  fprintf(stderr, "{\"calls\": %ld, \"bytes\": %ld, \"seconds\": %f, \"errors\": %ld}\n", answered,
          bytes, now() - began, errors);
  return 0;
}
