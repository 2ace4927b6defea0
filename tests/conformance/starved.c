// Fails each allocation of libopkiln in turn, while it opens a model of one matrix and runs it with two
// shapes. Each failure must be an error after which the same call works. Prints how many there were.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <errno.h>
#include <opkiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { kMostRows = 300, kMostWidth = 256 };

static int allocations_left = -1, failures = 0;

static int is_refused(void) { return allocations_left-- == 0; }

int posix_memalign(void** memory, size_t alignment, size_t size) {
  int (*real)(void**, size_t, size_t) = dlsym(RTLD_NEXT, "posix_memalign");
  return is_refused() ? ENOMEM : real(memory, alignment, size);
}

void* mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) {
  void* (*real)(void*, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap");
  return address == NULL && is_refused() ? MAP_FAILED : real(address, size, protection, flags, file, offset);
}

int mprotect(void* address, size_t size, int protection) {
  int (*real)(void*, size_t, int) = dlsym(RTLD_NEXT, "mprotect");
  return protection != PROT_NONE && is_refused() ? -1 : real(address, size, protection);
}

static double sum_of_outputs(const char* path, int64_t width) {
  static float elements[kMostRows * kMostWidth];
  for (int i = 0; i < kMostRows * kMostWidth; ++i) elements[i] = (float)(i % 7);
  opkiln_session* session = opkiln_open(path, 1, NULL);
  failures += session == NULL;
  if (session == NULL && (session = opkiln_open(path, 1, NULL)) == NULL) abort();
  double sum = 0;
  for (int64_t rows = 3; rows <= kMostRows; rows *= 100) {
    const int64_t dims[] = {rows, width};
    const opkiln_tensor input = {NULL, OPKILN_FLOAT, 2, dims, elements, sizeof(float) * rows * width};
    const opkiln_tensor* output = opkiln_run(session, &input, 1, NULL);
    failures += output == NULL;
    if (output == NULL && (output = opkiln_run(session, &input, 1, NULL)) == NULL) abort();
    for (size_t i = 0; i < output->bytes / sizeof(float); ++i) sum += ((const float*)output->data)[i];
  }
  opkiln_close(session);
  return sum;
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const int64_t width = strtol(arguments[2], NULL, 10);
  const double expected = sum_of_outputs(arguments[1], width);
  for (int allocation = 0; allocations_left < 0; ++allocation) {
    allocations_left = allocation;
    if (sum_of_outputs(arguments[1], width) != expected) return 1;
  }
  allocations_left = -1;
  printf("%d\n", failures);
  return 0;
}
