// Memory info and the default allocator.
#include "onnxruntime_api/memory.h"

#include <cstdlib>
#include <cstring>

#include "os/os.h"

namespace opkiln::onnxruntime {
namespace {

constexpr char kCpu[] = "Cpu";
constexpr MemoryInfo kDefaultInfo;
static_assert(os::kAlignment >= 64);  // Callers of ONNX Runtime may count on it.

Allocator heap = {
    .version = 17,  // The last in which the struct has only these members.
    .allocate = [](Allocator*, size_t bytes) { return os::allocate(bytes); },
    .free = [](Allocator*, void* memory) { os::deallocate(memory); },
    .info = [](const Allocator*) { return &kDefaultInfo; },
};

Status* CreateMemoryInfo(const char* name, int allocator_type, int id, int memory_type, MemoryInfo** out) {
  if (std::strcmp(name, kCpu) != 0) return complain(Code::kNotImplemented, "there is no device '%s'", name);
  return hand_out({allocator_type, id, memory_type}, out);
}

Status* CreateCpuMemoryInfo(int allocator_type, int memory_type, MemoryInfo** out) {
  return CreateMemoryInfo(kCpu, allocator_type, 0, memory_type, out);
}

Status* CreateMemoryInfo_V2(const char* name, int device, uint32_t, int id, int, size_t, int allocator_type,
                            MemoryInfo** out) {
  return CreateMemoryInfo(device == 0 ? kCpu : name, allocator_type, id, 0, out);
}

Status* CompareMemoryInfo(const MemoryInfo* a, const MemoryInfo* b, int* out) {
  return answer(out, std::memcmp(a, b, sizeof *a) == 0 ? 0 : -1);
}

Status* MemoryInfoGetName(const MemoryInfo*, const char** out) { return answer(out, kCpu); }
Status* MemoryInfoGetId(const MemoryInfo* info, int* out) { return answer(out, info->id); }
Status* MemoryInfoGetMemType(const MemoryInfo* info, int* out) { return answer(out, info->memory_type); }
Status* MemoryInfoGetType(const MemoryInfo* info, int* out) { return answer(out, info->allocator_type); }
void MemoryInfoGetDeviceType(const MemoryInfo*, int* out) { *out = 0; }

Status* AllocatorAlloc(Allocator* allocator, size_t bytes, void** out) {
  *out = allocator->allocate(allocator, bytes);
  return *out == nullptr && bytes != 0 ? out_of_memory() : nullptr;
}

Status* AllocatorFree(Allocator* allocator, void* memory) {
  allocator->free(allocator, memory);
  return nullptr;
}

Status* AllocatorGetInfo(const Allocator* allocator, const MemoryInfo** out) {
  return answer(out, allocator->info(allocator));
}

Status* GetAllocatorWithDefaultOptions(Allocator** out) { return answer(out, &heap); }
Status* CreateAllocator(const void*, const MemoryInfo*, Allocator** out) { return answer(out, &heap); }

}  // namespace

Allocator* default_allocator() { return &heap; }

Status* hand_out_text(std::string_view text, Allocator* allocator, char** out) {
  *out = static_cast<char*>(allocator->allocate(allocator, text.size() + 1));
  if (*out == nullptr) return out_of_memory();
  if (!text.empty()) std::memcpy(*out, text.data(), text.size());
  (*out)[text.size()] = '\0';
  return nullptr;
}

void add_memory(Table& table) {
  table.set(68, CreateMemoryInfo);
  table.set(69, CreateCpuMemoryInfo);
  table.set(70, CompareMemoryInfo);
  table.set(71, MemoryInfoGetName);
  table.set(72, MemoryInfoGetId);
  table.set(73, MemoryInfoGetMemType);
  table.set(74, MemoryInfoGetType);
  table.set(75, AllocatorAlloc);
  table.set(76, AllocatorFree);
  table.set(77, AllocatorGetInfo);
  table.set(78, GetAllocatorWithDefaultOptions);
  table.set(94, std::free);  // ReleaseMemoryInfo
  table.set(131, CreateAllocator);
  table.set(132, ignore);  // ReleaseAllocator
  table.set(225, MemoryInfoGetDeviceType);
  table.set(320, CreateMemoryInfo_V2);
}

}  // namespace opkiln::onnxruntime
