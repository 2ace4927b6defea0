// Preloaded into a server, it reports each call that changes or syncs a file, and waits for leave to go on.
// WRITE_BARRIER names the test's socket, and WRITE_BARRIER_FOLDER the folder whose files count.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void report(const char* event, const char* path) {
  const char* folder = getenv("WRITE_BARRIER_FOLDER");
  if (strncmp(path, folder, strlen(folder)) != 0) return;
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  strncpy(address.sun_path + 1, getenv("WRITE_BARRIER"), sizeof address.sun_path - 2);
  const int test = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  const socklen_t size = sizeof address.sun_family + 1 + strlen(address.sun_path + 1);
  if (connect(test, (struct sockaddr*)&address, size) != 0) abort();
  char message[PATH_MAX + 16];
  send(test, message, snprintf(message, sizeof message, "%s %s", event, path), 0);
  while (recv(test, message, 1, 0) < 0 && errno == EINTR) {
  }
  close(test);
}

static void report_open(const char* event, int file) {
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) > 0) report(event, path);
}

#define INTERPOSE(Result, name, parameters, arguments, then)                        \
  Result name parameters {                                                          \
    const Result result = ((Result(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
    const int error = errno;                                                        \
    if (result >= 0) then;                                                          \
    errno = error;                                                                  \
    return result;                                                                  \
  }

INTERPOSE(ssize_t, write, (int file, const void* bytes, size_t size), (file, bytes, size),
          report_open("change", file))
INTERPOSE(ssize_t, pwrite64, (int file, const void* bytes, size_t size, off64_t at), (file, bytes, size, at),
          report_open("change", file))
INTERPOSE(int, ftruncate64, (int file, off64_t size), (file, size), report_open("change", file))
INTERPOSE(int, mkdir, (const char* path, mode_t mode), (path, mode), report("change", path))
INTERPOSE(int, rename, (const char* from, const char* to), (from, to), report("change", to))
INTERPOSE(int, remove, (const char* path), (path), report("change", path))
INTERPOSE(int, unlink, (const char* path), (path), report("change", path))
INTERPOSE(int, fsync, (int file), (file), report_open("sync", file))
INTERPOSE(int, fdatasync, (int file), (file), report_open("sync", file))
