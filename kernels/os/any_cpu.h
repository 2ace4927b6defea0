#pragma once

// For a function that runs before the check of the CPU. Until then it may call only libc and others of its
// kind: no inline function, not even a constructor.
#if defined(__x86_64__)
#define OPKILN_ANY_CPU __attribute__((target("arch=x86-64,no-sse3")))
#elif defined(__arm__) && defined(__ARM_NEON) && !defined(__clang__)
#define OPKILN_ANY_CPU __attribute__((target("fpu=vfpv3-d16")))
#else
#define OPKILN_ANY_CPU
#endif
