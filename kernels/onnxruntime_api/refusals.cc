// The functions that we do not serve, each of which says so by its name.
#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include "base/word_list.h"
#include "onnxruntime_api/table.h"

namespace opkiln::onnxruntime {
namespace {

struct Refused {
  int slot;
  std::string_view name;
};

// Without those that take an object which no caller can have, such as a graph. Only kNames reaches the
// library.
// clang-format off
constexpr Refused kRefused[] = {
    {26, "CreateCustomOpDomain"}, {27, "CustomOpDomain_Add"}, {28, "AddCustomOpDomain"},
    {29, "RegisterCustomOpsLibrary"}, {83, "CreateOpaqueValue"}, {84, "GetOpaqueValue"},
    {150, "AddInitializer"}, {152, "SessionOptionsAppendExecutionProvider_CUDA"},
    {153, "SessionOptionsAppendExecutionProvider_ROCM"},
    {154, "SessionOptionsAppendExecutionProvider_OpenVINO"},
    {159, "SessionOptionsAppendExecutionProvider_TensorRT"}, {160, "SetCurrentGpuDeviceId"},
    {161, "GetCurrentGpuDeviceId"}, {170, "SessionOptionsAppendExecutionProvider_TensorRT_V2"},
    {171, "CreateTensorRTProviderOptions"}, {172, "UpdateTensorRTProviderOptions"},
    {173, "GetTensorRTProviderOptionsAsString"}, {175, "EnableOrtCustomOps"},
    {179, "CreateSparseTensorAsOrtValue"}, {180, "FillSparseTensorCoo"}, {181, "FillSparseTensorCsr"},
    {182, "FillSparseTensorBlockSparse"}, {183, "CreateSparseTensorWithValuesAsOrtValue"},
    {184, "UseCooIndices"}, {185, "UseCsrIndices"}, {186, "UseBlockSparseIndices"},
    {187, "GetSparseTensorFormat"}, {188, "GetSparseTensorValuesTypeAndShape"},
    {189, "GetSparseTensorValues"}, {190, "GetSparseTensorIndicesTypeShape"}, {191, "GetSparseTensorIndices"},
    {195, "GetExecutionProviderApi"}, {196, "SessionOptionsSetCustomCreateThreadFn"},
    {197, "SessionOptionsSetCustomThreadCreationOptions"}, {198, "SessionOptionsSetCustomJoinThreadFn"},
    {199, "SetGlobalCustomCreateThreadFn"}, {200, "SetGlobalCustomThreadCreationOptions"},
    {201, "SetGlobalCustomJoinThreadFn"}, {204, "SessionOptionsAppendExecutionProvider_CUDA_V2"},
    {205, "CreateCUDAProviderOptions"}, {206, "UpdateCUDAProviderOptions"},
    {207, "GetCUDAProviderOptionsAsString"}, {209, "SessionOptionsAppendExecutionProvider_MIGraphX"},
    {210, "AddExternalInitializers"}, {211, "CreateOpAttr"}, {213, "CreateOp"},
    {220, "SessionOptionsAppendExecutionProvider_CANN"}, {221, "CreateCANNProviderOptions"},
    {222, "UpdateCANNProviderOptions"}, {223, "GetCANNProviderOptionsAsString"},
    {228, "RegisterCustomOpsLibrary_V2"}, {229, "RegisterCustomOpsUsingFunction"},
    {239, "SessionOptionsAppendExecutionProvider_Dnnl"}, {240, "CreateDnnlProviderOptions"},
    {241, "UpdateDnnlProviderOptions"}, {242, "GetDnnlProviderOptionsAsString"},
    {255, "CreateROCMProviderOptions"}, {256, "UpdateROCMProviderOptions"},
    {257, "GetROCMProviderOptionsAsString"}, {260, "RunAsync"},
    {261, "UpdateTensorRTProviderOptionsWithValue"}, {262, "GetTensorRTProviderOptionsByName"},
    {263, "UpdateCUDAProviderOptionsWithValue"}, {264, "GetCUDAProviderOptionsByName"},
    {265, "KernelContext_GetResource"}, {271, "SetSymbolicDimensions"},
    {275, "SessionOptionsAppendExecutionProvider_OpenVINO_V2"},
    {276, "SessionOptionsAppendExecutionProvider_VitisAI"}, {279, "AddExternalInitializersFromFilesInMemory"},
    {280, "CreateLoraAdapter"}, {281, "CreateLoraAdapterFromArray"}, {283, "RunOptionsAddActiveLoraAdapter"},
    {301, "RegisterExecutionProviderLibrary"}, {302, "UnregisterExecutionProviderLibrary"},
    {304, "SessionOptionsAppendExecutionProvider_V2"}, {305, "SessionOptionsSetEpSelectionPolicy"},
    {306, "SessionOptionsSetEpSelectionPolicyDelegate"}, {319, "AllocatorGetStats"},
    {375, "CreateSharedAllocator"}, {376, "GetSharedAllocator"}, {379, "GetSessionOptionsConfigEntries"},
    {380, "SessionGetMemoryInfoForInputs"}, {381, "SessionGetMemoryInfoForOutputs"},
    {382, "SessionGetEpDeviceForInputs"}, {383, "CreateSyncStreamForEpDevice"}, {386, "CopyTensors"},
    {388, "GetModelCompatibilityForEpDevices"}, {389, "CreateExternalInitializerInfo"},
    {391, "KernelInfo_GetConfigEntries"}, {396, "SessionGetEpDeviceForOutputs"},
    {397, "GetNumHardwareDevices"}, {398, "GetHardwareDevices"},
    {399, "GetHardwareDeviceEpIncompatibilityDetails"}, {404, "GetCompatibilityInfoFromModel"},
    {405, "GetCompatibilityInfoFromModelBytes"}, {406, "CreateEnvWithOptions"},
    {407, "Session_GetEpGraphAssignmentInfo"}, {415, "RunOptionsEnableProfiling"},
    {418, "SetPerSessionThreadPoolCallbacks"}, {419, "GetMemPatternEnabled"},
    {420, "GetSessionExecutionMode"}, {421, "SessionReleaseCapturedGraph"},
    {424, "SessionOptionsSetWeightlessSourceModelBuffer"},
};
// clang-format on

constexpr size_t names_size() {
  size_t size = 0;
  for (const Refused& refused : kRefused) size += refused.name.size() + 1;
  return size;
}

constexpr auto kNames = [] {
  std::array<char, names_size()> names{};
  for (char* next = names.data(); const Refused& refused : kRefused)
    next += refused.name.copy(next, refused.name.size()) + 1;
  return names;
}();

[[gnu::noinline]] Status* refuse(int index) {
  const char* name = nth_word(kNames.data(), index);
  const bool is_optional =
      std::strstr(name, "RegisterCustomOps") == name || std::strstr(name, "CustomOpDomain") != nullptr;
  return complain(
      Code::kNotImplemented, "%s is not implemented in opkiln's libonnxruntime%s", name,
      is_optional ? " for this product; see opkiln set --custom-ops" : ", which only does inference");
}

// It stands in for a function of any signature, as callers clean up their own arguments.
template <int kIndex>
Status* refusal() {
  return refuse(kIndex);
}

template <int... kIndexes>
void add_each(Table& table, std::integer_sequence<int, kIndexes...>) {
  (table.set(std::integral_constant<int, kRefused[kIndexes].slot>(), refusal<kIndexes>), ...);
}

}  // namespace

void add_refusals(Table& table) { add_each(table, std::make_integer_sequence<int, std::size(kRefused)>()); }

}  // namespace opkiln::onnxruntime
