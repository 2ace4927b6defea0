// The environment, and the options of sessions and runs.
#include "onnxruntime_api/options.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/extras.h"
#include "onnxruntime_api/threads.h"

namespace opkiln::onnxruntime {
namespace {

// clang-format off
constexpr uint16_t kIgnored[] = {
    5, 6, 145, 226,           // Telemetry and the environment's logging
    13, 16, 17, 18, 19,       // Execution mode, memory patterns and the arena
    20, 21, 22, 266,          // A session's logging
    25, 148, 149, 155, 227,   // Threads between operators, spinning, denormals and affinity
    416,                      // RunOptionsDisableProfiling
    144, 157, 176, 177, 259,  // Shared allocators and arenas
    167, 202, 203,            // ReleasePrepackedWeightsContainer, and waiting for other devices
    273, 284, 293,            // Determinism, providers' options, and cancelling a load
};
// clang-format on

Status* CreateOptions(Options** out) { return hand_out({}, out); }
void ReleaseOptions(Options* options) {
  if (options == nullptr) return;
  release(options->global_threads);
  while (options->entries != nullptr) std::free(std::exchange(options->entries, options->entries->next));
  std::free(options);
}

Status* CloneSessionOptions(const Options* options, Options** out) {
  if (Status* status = hand_out(*options, out)) return status;
  Options::Entry** end = &((*out)->entries = nullptr);
  for (const Options::Entry* entry = options->entries; entry != nullptr;
       entry = entry->next, end = &(*end)->next) {
    Options one;
    if (Status* status = one.add(entry->kind, entry->key, entry->text, entry->number)) {
      ReleaseOptions(std::exchange(*out, nullptr));
      return status;
    }
    (*end = one.entries)->domain = entry->domain;
  }
  return nullptr;
}

Status* AddConfigEntry(Options* options, const char* key, const char* text) {
  if (*key == '\0') return complain(Code::kInvalidArgument, "the key of a config entry is empty");
  return options->add(Options::Kind::kConfig, key, text);
}

Status* SetSessionGraphOptimizationLevel(Options*, int level) {
  const bool is_known = (level >= 0 && level <= 3) || level == 99;
  return is_known ? nullptr : complain(Code::kInvalidArgument, "there is no optimisation level %d", level);
}

Status* set_path(Options* options, Options::Kind kind, const os::NativeChar* native) {
  char room[os::kMaxPath];
  const char* path = native != nullptr ? os::from_native(native, room) : nullptr;
  return path != nullptr ? options->add(kind, "", path)
                         : complain(Code::kInvalidArgument, "the path is NULL or no path");
}

Status* SetOptimizedModelFilePath(Options* options, const os::NativeChar* path) {
  return set_path(options, Options::Kind::kSavedModel, path);
}

Status* EnableProfiling(Options* options, const os::NativeChar* prefix) {
  if (!built_with(Extra::kProfiling))
    return complain(Code::kNotImplemented, "a library that is optimised for size cannot profile");
  if (prefix != nullptr && *prefix == 0)
    return options->add(Options::Kind::kProfile, "", "onnxruntime_profile_");
  return set_path(options, Options::Kind::kProfile, prefix);
}

Status* DisableProfiling(Options* options) { return options->add(Options::Kind::kProfile, "", ""); }

template <Options::Kind kKind>
Status* AddFreeDimensionOverride(Options* options, const char* key, int64_t size) {
  if (size < 0) return complain(Code::kInvalidArgument, "the size of '%s' is negative", key);
  return options->add(kKind, key, "", size);
}

Status* HasSessionConfigEntry(const Options* options, const char* key, int* out) {
  return answer(out, options->find(Options::Kind::kConfig, key) != nullptr);
}

const char* GetRunConfigEntry(const Options* options, const char* key) {
  const Options::Entry* entry = options->find(Options::Kind::kConfig, key);
  return entry != nullptr ? entry->text : nullptr;
}

Status* GetSessionConfigEntry(const Options* options, const char* key, char* out, size_t* room) {
  const char* text = GetRunConfigEntry(options, key);
  if (text == nullptr) return complain(Code::kInvalidArgument, "there is no config entry '%s'", key);
  const size_t given = std::exchange(*room, std::strlen(text) + 1);
  if (out != nullptr && given < *room)
    return complain(Code::kInvalidArgument, "the buffer is too small for '%s'", key);
  if (out != nullptr) std::memcpy(out, text, *room);
  return nullptr;
}

Status* RunOptionsSetRunTag(Options* options, const char* tag) {
  return options->add(Options::Kind::kRunTag, "", tag != nullptr ? tag : "");
}

Status* RunOptionsGetRunTag(const Options* options, const char** out) {
  const char* tag = options->text_of(Options::Kind::kRunTag);
  return answer(out, tag != nullptr ? tag : "");
}

template <int Options::*kField>
Status* SetNumber(Options* options, int number) {
  return answer(&(options->*kField), number);
}

template <int Options::*kField>
Status* GetNumber(const Options* options, int* out) {
  return answer(out, options->*kField);
}

// For objects that only tune, which need only be other than null.
Status* CreatePrepackedWeightsContainer(const void** out) { return answer(out, kIgnored); }
Status* CreateArenaCfg(size_t, int, int, int, const void** out) { return answer(out, kIgnored); }
Status* CreateArenaCfgV2(const void*, const void*, size_t, const void** out) { return answer(out, kIgnored); }

Status* SessionOptionsAppendExecutionProvider(Options*, const char* name) {
  if (std::strncmp(name, "CPU", 3) == 0) return nullptr;
  return complain(Code::kInvalidArgument, "opkiln's libonnxruntime has only the CPU, not the provider %s",
                  name);
}

Status* GetEpDevices(const Options*, const void** devices, size_t* count) {
  *count = 0;
  return answer(devices, nullptr);
}

Status* CreateEnv(int, const char*, Options** out) { return CreateOptions(out); }

Status* CreateEnvWithCustomLogger(void*, void*, int, const char*, Options** out) {
  return CreateOptions(out);
}

Status* CreateEnvWithGlobalThreadPools(int, const char*, const Options* threading, Options** out) {
  if (Status* status = CreateOptions(out)) return status;
  Failure failure;
  if (attempt(failure, [&] { start_threads(threading->threads, (*out)->global_threads); })) return nullptr;
  ReleaseOptions(std::exchange(*out, nullptr));
  return complain(Code::kFail, "%s", failure.message);
}

Status* CreateEnvWithCustomLoggerAndGlobalThreadPools(void*, void*, int level, const char* name,
                                                      const Options* threading, Options** out) {
  return CreateEnvWithGlobalThreadPools(level, name, threading, out);
}

Status* DisablePerSessionThreads(Options* options) { return answer(&options->uses_global_threads, true); }

template <bool kTerminated>
Status* SetTerminate(Options* options) {
  __atomic_store_n(&options->terminated, kTerminated, __ATOMIC_RELAXED);
  return nullptr;
}

Status* GetAvailableProviders(const char* const** out, int* count) {
  static constexpr const char* kProviders[] = {"CPUExecutionProvider"};
  *count = 1;
  return answer(out, kProviders);
}

}  // namespace

const Options::Entry* Options::find(Kind kind, std::string_view key) const {
  const int case_bit = kind == Kind::kDimensionByDenotation ? 'a' - 'A' : 0;
  for (const Entry* entry = entries; entry != nullptr; entry = entry->next) {
    bool is_same = entry->kind == kind && std::strlen(entry->key) == key.size();
    for (size_t i = 0; is_same && i < key.size(); ++i)
      is_same = (entry->key[i] | case_bit) == (key[i] | case_bit);
    if (is_same) return entry;
  }
  return nullptr;
}

const char* Options::text_of(Kind kind) const {
  const Entry* entry = find(kind, "");
  return entry != nullptr && *entry->text != '\0' ? entry->text : nullptr;
}

Status* Options::add(Kind kind, const char* key, const char* text, int64_t number) {
  const size_t key_bytes = std::strlen(key) + 1, text_bytes = std::strlen(text) + 1;
  auto* entry = static_cast<Entry*>(std::malloc(sizeof(Entry) + key_bytes + text_bytes));
  if (entry == nullptr) return out_of_memory();
  auto* texts = static_cast<char*>(std::memcpy(entry + 1, key, key_bytes));
  *entry = {entries, kind,  number,
            nullptr, texts, static_cast<char*>(std::memcpy(texts + key_bytes, text, text_bytes))};
  return answer(&entries, entry);
}

void add_options(Table& table) {
  for (const int slot : kIgnored) table.set(slot, ignore);
  table.set(3, CreateEnv);
  table.set(4, CreateEnvWithCustomLogger);
  table.set(10, CreateOptions);  // CreateSessionOptions
  table.set(11, SetOptimizedModelFilePath);
  table.set(12, CloneSessionOptions);
  table.set(14, EnableProfiling);
  table.set(15, DisableProfiling);
  table.set(23, SetSessionGraphOptimizationLevel);
  table.set(24, SetNumber<&Options::threads>);
  table.set(39, CreateOptions);  // CreateRunOptions
  table.set(40, SetNumber<&Options::verbosity>);
  table.set(41, SetNumber<&Options::severity>);
  table.set(42, RunOptionsSetRunTag);
  table.set(43, GetNumber<&Options::verbosity>);
  table.set(44, GetNumber<&Options::severity>);
  table.set(45, RunOptionsGetRunTag);
  table.set(46, SetTerminate<true>);   // RunOptionsSetTerminate
  table.set(47, SetTerminate<false>);  // RunOptionsUnsetTerminate
  table.set(79, AddFreeDimensionOverride<Options::Kind::kDimensionByDenotation>);
  table.set(92, ReleaseOptions);   // ReleaseEnv
  table.set(97, ReleaseOptions);   // ReleaseRunOptions
  table.set(100, ReleaseOptions);  // ReleaseSessionOptions
  table.set(119, CreateEnvWithGlobalThreadPools);
  table.set(120, DisablePerSessionThreads);
  table.set(121, CreateOptions);   // CreateThreadingOptions
  table.set(122, ReleaseOptions);  // ReleaseThreadingOptions
  table.set(124, AddFreeDimensionOverride<Options::Kind::kDimensionByName>);
  table.set(125, GetAvailableProviders);
  table.set(126, ignore);                        // ReleaseAvailableProviders
  table.set(130, AddConfigEntry);                // Of a session
  table.set(147, SetNumber<&Options::threads>);  // SetGlobalIntraOpNumThreads
  table.set(151, CreateEnvWithCustomLoggerAndGlobalThreadPools);
  table.set(156, CreateArenaCfg);
  table.set(164, CreateArenaCfgV2);
  table.set(165, AddConfigEntry);  // Of a run
  table.set(166, CreatePrepackedWeightsContainer);
  table.set(216, SessionOptionsAppendExecutionProvider);
  table.set(237, HasSessionConfigEntry);
  table.set(238, GetSessionConfigEntry);
  table.set(303, GetEpDevices);
  table.set(373, GetRunConfigEntry);
}

}  // namespace opkiln::onnxruntime
