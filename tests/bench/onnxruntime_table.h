/* As much of ONNX Runtime's C API as the benchmarks call, so that they need none of its headers. */
#pragma once

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

/* Places in the API's table. */
enum {
  kCreateEnv = 3,
  kCreateSession = 7,
  kRun = 9,
  kCreateSessionOptions = 10,
  kSetIntraOpNumThreads = 24,
  kCreateTensorWithData = 49,
  kCreateCpuMemoryInfo = 69,
  kReleaseSession = 95,
  kReleaseValue = 96,
};

static void* (**api)();
static void *environment, *options, *memory;

/* Sets those four, for sessions of one thread. */
static void open_api(void* library) {
  void* (**base)(uint32_t) = ((void* (*)(void))dlsym(library, "OrtGetApiBase"))();
  api = base[0](17);
  if (api[kCreateEnv](4, "", &environment) || api[kCreateSessionOptions](&options) ||
      api[kSetIntraOpNumThreads](options, 1) || api[kCreateCpuMemoryInfo](0, 0, &memory))
    abort();
}
