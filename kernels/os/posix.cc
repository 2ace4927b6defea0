// Linux, Android, macOS and iOS.
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <ctime>

#if defined(__APPLE__)
#include <TargetConditionals.h>
#include <sys/sysctl.h>
#else
#include <sys/auxv.h>
#endif

#include "os/any_cpu.h"
#include "os/os.h"

namespace opkiln::os {
namespace {

thread_local void* value_of_this_thread = nullptr;

void* map_nothing(void* start, size_t bytes, int placement) {
  void* memory = mmap(start, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE | placement, -1, 0);
  return memory != MAP_FAILED ? memory : nullptr;
}

// Without fstat, which glibc has only since 2.33, and for which Apple wants a reason from each app.
Mapping map_opened(int file) {
  char first = 0;
  const ssize_t read = pread(file, &first, 1, 0);
  if (read == 0) return {.problem = "it is empty"};
  if (read < 0)
    return {.problem = errno == EISDIR || errno == ESPIPE ? "it is not a file" : std::strerror(errno)};
  const off_t size = lseek(file, 0, SEEK_END);
  const auto bytes = static_cast<size_t>(size);
  if (static_cast<off_t>(bytes) != size) return {.problem = "it is too large"};
  const void* memory = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  if (memory == MAP_FAILED) return {.problem = std::strerror(errno)};
  return {static_cast<const uint8_t*>(memory), bytes};
}

}  // namespace

void* allocate(size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, kAlignment, bytes) == 0 ? memory : nullptr;
}

void deallocate(void* memory) { std::free(memory); }

void* reserve_pages(size_t bytes) { return map_nothing(nullptr, bytes, 0); }
bool commit_pages(void* start, size_t bytes) { return mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0; }
void decommit_pages(void* start, size_t bytes) { map_nothing(start, bytes, MAP_FIXED); }
void release_pages(void* reserved, size_t bytes) { munmap(reserved, bytes); }

Mapping map_file(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {.problem = std::strerror(errno)};
  const Mapping mapping = map_opened(file);
  close(file);
  return mapping;
}

void unmap_file(const uint8_t* data, size_t bytes) { munmap(const_cast<uint8_t*>(data), bytes); }
void evict(const uint8_t* start, size_t bytes) { madvise(const_cast<uint8_t*>(start), bytes, MADV_DONTNEED); }

bool resolve_path(const char* path, char* resolved) {
  static_assert(kMaxPath >= PATH_MAX);
  return realpath(path, resolved) != nullptr;
}

const char* from_native(const NativeChar* path, char*) { return path; }
bool exists(const char* path) { return access(path, F_OK) == 0; }

void decode_arguments(int&, char**&) {}
void make_folder(const char* path) { mkdir(path, 0777); }
std::FILE* create_file(const char* path) { return std::fopen(path, "wb"); }

void* load_library(const char* path, const char*& problem) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) problem = dlerror();
  return library;
}

void* find_function(void* library, const char* name) {
  return dlsym(library != nullptr ? library : RTLD_DEFAULT, name);
}

// ELF has a flag of the linker for this.
void stay_loaded() {
#if defined(__APPLE__)
  Dl_info own;
  if (dladdr(reinterpret_cast<void*>(stay_loaded), &own) != 0)
    dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
#endif
}

bool start(Thread& thread, void* (*main)(void*), void* argument) {
  return pthread_create(&thread.handle, nullptr, main, argument) == 0;
}

void join(Thread& thread) { pthread_join(thread.handle, nullptr); }
void yield() { sched_yield(); }
int process_id() { return getpid(); }

void lock(Mutex& mutex) { pthread_mutex_lock(&mutex.state); }
void unlock(Mutex& mutex) { pthread_mutex_unlock(&mutex.state); }
void wait(Condition& condition, Mutex& mutex) { pthread_cond_wait(&condition.state, &mutex.state); }
void wake_all(Condition& condition) { pthread_cond_broadcast(&condition.state); }
OPKILN_ANY_CPU void call_once(Once& once, void (*work)()) { pthread_once(&once.state, work); }

void* thread_value() { return value_of_this_thread; }
void set_thread_value(void* value) { value_of_this_thread = value; }

// Plain setjmp saves the signal mask on Android and Apple's systems, which takes a system call.
bool catch_jump(void*& landing, void (*work)(const void*), const void* argument) {
  std::jmp_buf registers;
  landing = &registers;
  if (_setjmp(registers) != 0) return false;
  work(argument);
  return true;
}

void jump(void* landing) { _longjmp(*static_cast<std::jmp_buf*>(landing), 1); }

int64_t nanoseconds() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

#if defined(__APPLE__)

int cpu_count() { return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)); }

int core_count() {
  int cores = 0;
  size_t size = sizeof cores;
  return sysctlbyname("hw.physicalcpu", &cores, &size, nullptr, 0) == 0 ? cores : cpu_count();
}

bool cpu_has([[maybe_unused]] ArmFeature feature) {
#if defined(__aarch64__)
  // Every Mac has the first three, though macOS 11 cannot say so.
  if (feature <= (TARGET_OS_OSX ? ArmFeature::kDotProduct : ArmFeature::kNeon)) return true;
  const char* name = feature == ArmFeature::kAtomics      ? "hw.optional.armv8_1_atomics"
                     : feature == ArmFeature::kDotProduct ? "hw.optional.arm.FEAT_DotProd"
                                                          : "hw.optional.arm.FEAT_I8MM";
  int present = 0;
  size_t size = sizeof present;
  return sysctlbyname(name, &present, &size, nullptr, 0) == 0 && present != 0;
#else
  return false;
#endif
}

#else

int cpu_count() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

int core_count() {
  cpu_set_t cpus, cores;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return 1;
  CPU_ZERO(&cores);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    char text[80];
    std::snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
    const int file = open(text, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file >= 0 ? pread(file, text, 8, 0) : 0;
    if (file >= 0) close(file);
    int first = length > 0 ? 0 : cpu;
    for (int i = 0; i < length && text[i] >= '0' && text[i] <= '9'; ++i) first = 10 * first + text[i] - '0';
    CPU_SET(first, &cores);
  }
  return CPU_COUNT(&cores);
}

// The bits are Linux's, whose names for them differ between C libraries.
OPKILN_ANY_CPU bool cpu_has([[maybe_unused]] ArmFeature feature) {
#if defined(__aarch64__)
  if (feature == ArmFeature::kInt8Matrices) return (getauxval(AT_HWCAP2) >> 13 & 1) != 0;
  const int bit = feature == ArmFeature::kNeon ? 1 : feature == ArmFeature::kAtomics ? 8 : 20;
  return (getauxval(AT_HWCAP) >> bit & 1) != 0;
#elif defined(__arm__)
  return feature == ArmFeature::kNeon && (getauxval(AT_HWCAP) >> 12 & 1) != 0;
#else
  return false;
#endif
}

#endif

}  // namespace opkiln::os
