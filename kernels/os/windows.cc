// Windows 10 and later.
#define WIN32_LEAN_AND_MEAN
#include <malloc.h>
#include <windows.h>

#include <cerrno>
#include <cstdlib>
#include <cwchar>

#include "os/any_cpu.h"
#include "os/os.h"

extern "C" int __wgetmainargs(int* count, wchar_t*** words, wchar_t*** environment, int globs,
                              int* start_info);

namespace opkiln::os {
namespace {

// With this in front, an absolute path may be longer than 260 characters.
constexpr wchar_t kLong[] = LR"(\\?\)", kLongShare[] = LR"(\\?\UNC\)";
constexpr size_t kLongSize = 4, kLongShareSize = 8;

// A path for the system's calls. It is empty, and so names nothing, if the given one is not UTF-8 or too
// long.
class WidePath {
 public:
  explicit WidePath(const char* path) {
    wchar_t given[kMaxPath];
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, kMaxPath) == 0) return;
    wchar_t* whole = room_ + kLongShareSize;
    const DWORD size = GetFullPathNameW(given, kMaxPath, whole, nullptr);
    if (size == 0 || size >= kMaxPath) return;
    if (whole[0] != '\\') {
      text_ = std::wmemcpy(whole - kLongSize, kLong, kLongSize);
    } else if (whole[2] != '?' && whole[2] != '.') {
      text_ = std::wmemcpy(whole + 2 - kLongShareSize, kLongShare, kLongShareSize);
    } else {
      text_ = whole;
    }
  }

  const wchar_t* text() const { return text_; }

 private:
  wchar_t room_[kLongShareSize + kMaxPath];
  const wchar_t* text_ = L"";
};

// A folder too.
HANDLE open(const char* path, DWORD access) {
  return CreateFileW(WidePath(path).text(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                     nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
}

const char* last_problem() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME: return "No such file or directory";
    case ERROR_ACCESS_DENIED: return "Permission denied";
    case ERROR_SHARING_VIOLATION: return "another program has locked it";
    case ERROR_NOT_ENOUGH_MEMORY: return "it is too large";
    default: return "Windows refuses it";
  }
}

Mapping map_opened(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION facts;
  if (!GetFileInformationByHandle(file, &facts) || (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    return {.problem = "it is not a file"};
  }
  const uint64_t bytes = uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow;
  if (bytes == 0) return {.problem = "it is empty"};
  HANDLE section = CreateFileMappingW(file, nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (section == nullptr) return {.problem = last_problem()};
  const void* view = MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0);
  const Mapping mapping = {static_cast<const uint8_t*>(view), static_cast<size_t>(bytes), last_problem()};
  CloseHandle(section);
  return mapping;
}

PSRWLOCK native(Mutex& mutex) { return reinterpret_cast<PSRWLOCK>(&mutex.state); }
PCONDITION_VARIABLE native(Condition& condition) {
  return reinterpret_cast<PCONDITION_VARIABLE>(&condition.state);
}

// GCC's thread_local would need a DLL of its own. The priority puts these around an app's own constructors.
DWORD thread_slot;
[[gnu::constructor(101)]] void take_thread_slot() { thread_slot = TlsAlloc(); }
[[gnu::destructor(101)]] void return_thread_slot() { TlsFree(thread_slot); }

}  // namespace

void* allocate(size_t bytes) { return _aligned_malloc(bytes, kAlignment); }
void deallocate(void* memory) { _aligned_free(memory); }

void* reserve_pages(size_t bytes) { return VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS); }
bool commit_pages(void* start, size_t bytes) {
  return VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE) != nullptr;
}
void decommit_pages(void* start, size_t bytes) { VirtualFree(start, bytes, MEM_DECOMMIT); }
void release_pages(void* reserved, size_t) { VirtualFree(reserved, 0, MEM_RELEASE); }

Mapping map_file(const char* path) {
  HANDLE file = open(path, GENERIC_READ);
  if (file == INVALID_HANDLE_VALUE) return {.problem = last_problem()};
  const Mapping mapping = map_opened(file);
  CloseHandle(file);
  return mapping;
}

void unmap_file(const uint8_t* data, size_t) { UnmapViewOfFile(data); }

// Unlocking pages that are not locked takes them out of the working set.
void evict(const uint8_t* start, size_t bytes) { VirtualUnlock(const_cast<uint8_t*>(start), bytes); }

bool resolve_path(const char* path, char* resolved) {
  HANDLE file = open(path, 0);
  if (file == INVALID_HANDLE_VALUE) return false;
  wchar_t whole[kMaxPath];
  const DWORD size = GetFinalPathNameByHandleW(file, whole, kMaxPath, 0);
  CloseHandle(file);
  if (size == 0 || size >= kMaxPath) return false;
  wchar_t* plain = whole + kLongSize;
  if (std::wcsncmp(whole, kLongShare, kLongShareSize) == 0) *(plain = whole + kLongShareSize - 2) = '\\';
  for (wchar_t* letter = plain; (letter = std::wcschr(letter, '\\')) != nullptr;) *letter = '/';
  return from_native(plain, resolved) != nullptr;
}

const char* from_native(const NativeChar* path, char* room) {
  const int size =
      WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, path, -1, room, kMaxPath, nullptr, nullptr);
  return size != 0 ? room : nullptr;
}

bool exists(const char* path) { return GetFileAttributesW(WidePath(path).text()) != INVALID_FILE_ATTRIBUTES; }

// The words last as long as the program.
void decode_arguments(int& count, char**& words) {
  wchar_t **wide = nullptr, **environment = nullptr;
  int start_info = 0;
  __wgetmainargs(&count, &wide, &environment, 0, &start_info);
  words = static_cast<char**>(std::calloc(count + 1, sizeof(char*) + kMaxPath));
  char* room = reinterpret_cast<char*>(words + count + 1);
  for (int i = 0; i < count; ++i, room += kMaxPath) {
    words[i] = room;
    if (from_native(wide[i], room) == nullptr) *room = '\0';
  }
}

void make_folder(const char* path) { CreateDirectoryW(WidePath(path).text(), nullptr); }

std::FILE* create_file(const char* path) {
  const WidePath wide(path);
  errno = EINVAL;
  return *wide.text() != '\0' ? _wfopen(wide.text(), L"wb") : nullptr;
}

// It may find the libraries that it needs in its own folder.
void* load_library(const char* path, const char*& problem) {
  problem = "it is missing, or needs a library that is";
  if (!exists(path)) return LoadLibraryA(path);
  return LoadLibraryExW(WidePath(path).text(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
}

void* find_function(void* library, const char* name) {
  return reinterpret_cast<void*>(
      GetProcAddress(library != nullptr ? static_cast<HMODULE>(library) : GetModuleHandleW(nullptr), name));
}

void stay_loaded() {
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t*>(stay_loaded), &own);
}

bool start(Thread& thread, void* (*main)(void*), void* argument) {
  thread = {nullptr, main, argument};
  const auto run = [](void* erased) -> DWORD {
    const auto* self = static_cast<const Thread*>(erased);
    self->main(self->argument);
    return 0;
  };
  thread.handle = CreateThread(nullptr, 0, run, &thread, 0, nullptr);
  return thread.handle != nullptr;
}

void join(Thread& thread) {
  WaitForSingleObject(thread.handle, INFINITE);
  CloseHandle(thread.handle);
}

void yield() { SwitchToThread(); }
int process_id() { return 0; }  // Nothing forks here.

void lock(Mutex& mutex) { AcquireSRWLockExclusive(native(mutex)); }
void unlock(Mutex& mutex) { ReleaseSRWLockExclusive(native(mutex)); }
void wait(Condition& condition, Mutex& mutex) {
  SleepConditionVariableSRW(native(condition), native(mutex), INFINITE, 0);
}
void wake_all(Condition& condition) { WakeAllConditionVariable(native(condition)); }

OPKILN_ANY_CPU void call_once(Once& once, void (*work)()) {
  auto* state = reinterpret_cast<PINIT_ONCE>(&once.state);
  BOOL is_first = FALSE;
  InitOnceBeginInitialize(state, 0, &is_first, nullptr);
  if (!is_first) return;
  work();
  InitOnceComplete(state, 0, nullptr);
}

void* thread_value() { return TlsGetValue(thread_slot); }
void set_thread_value(void* value) { TlsSetValue(thread_slot, value); }

// The C library's longjmp unwinds, for which the library has no tables.
bool catch_jump(void*& landing, void (*work)(const void*), const void* argument) {
  void* registers[5];
  landing = registers;
  if (__builtin_setjmp(registers) != 0) return false;
  work(argument);
  return true;
}

void jump(void* landing) { __builtin_longjmp(static_cast<void**>(landing), 1); }

int64_t nanoseconds() {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  constexpr int64_t kSecond = 1'000'000'000;
  return ticks.QuadPart / rate.QuadPart * kSecond + ticks.QuadPart % rate.QuadPart * kSecond / rate.QuadPart;
}

int core_count() {
  SYSTEM_LOGICAL_PROCESSOR_INFORMATION parts[512];
  DWORD bytes = sizeof parts;
  if (!GetLogicalProcessorInformation(parts, &bytes)) return cpu_count();
  int cores = 0;
  for (size_t i = 0; i < bytes / sizeof *parts; ++i)
    cores += parts[i].Relationship == RelationProcessorCore ? 1 : 0;
  return cores < cpu_count() ? cores : cpu_count();
}

int cpu_count() {
  DWORD_PTR own = 1, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  return __builtin_popcountll(own);
}

bool cpu_has(ArmFeature) { return false; }

}  // namespace opkiln::os
