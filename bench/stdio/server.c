// A stdio MCP server that gives every request the same result, with one write for each read.
//
//   server RESULT

#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char ID[] = "\"id\":";
static const char INITIALIZE_RESULT[] =
    "{\"protocolVersion\":\"2025-11-25\",\"capabilities\":{\"tools\":{}},"
    "\"serverInfo\":{\"name\":\"bench\",\"version\":\"1\"}}";

static void answer(const char *request, const char *result) {
  const char *id = strstr(request, ID);
  if (!id) return;
  id += strlen(ID);
  fputs("{\"jsonrpc\":\"2.0\",\"id\":", stdout);
  fwrite(id, 1, strcspn(id, ",}"), stdout);
  fputs(",\"result\":", stdout);
  fputs(strstr(request, "\"initialize\"") ? INITIALIZE_RESULT : result, stdout);
  fputs("}\n", stdout);
}

int main(int count, char **arguments) {
  static char input[1 << 16], output[1 << 16];
  if (count != 2) return 2;
  setvbuf(stdout, output, _IOFBF, sizeof output);
  size_t held = 0;
  for (ssize_t got; (got = read(STDIN_FILENO, input + held, sizeof input - held)) > 0;) {
    char *line = input, *end = input + held + got;
    for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
      *newline = '\0';
      answer(line, arguments[1]);
    }
    held = end - line;
    memmove(input, line, held);
    fflush(stdout);
  }
  return 0;
}
