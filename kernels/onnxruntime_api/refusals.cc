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

// Without those that release what only these could have made. Only kNames reaches the library.
// clang-format off
constexpr Refused kRefused[] = {
    {26, "CreateCustomOpDomain"}, {27, "CustomOpDomain_Add"}, {28, "AddCustomOpDomain"},
    {29, "RegisterCustomOpsLibrary"}, {83, "CreateOpaqueValue"}, {84, "GetOpaqueValue"},
    {85, "KernelInfoGetAttribute_float"}, {86, "KernelInfoGetAttribute_int64"},
    {87, "KernelInfoGetAttribute_string"}, {88, "KernelContext_GetInputCount"},
    {89, "KernelContext_GetOutputCount"}, {90, "KernelContext_GetInput"}, {91, "KernelContext_GetOutput"},
    {150, "AddInitializer"}, {152, "SessionOptionsAppendExecutionProvider_CUDA"},
    {153, "SessionOptionsAppendExecutionProvider_ROCM"},
    {154, "SessionOptionsAppendExecutionProvider_OpenVINO"},
    {159, "SessionOptionsAppendExecutionProvider_TensorRT"}, {160, "SetCurrentGpuDeviceId"},
    {161, "GetCurrentGpuDeviceId"}, {162, "KernelInfoGetAttributeArray_float"},
    {163, "KernelInfoGetAttributeArray_int64"}, {170, "SessionOptionsAppendExecutionProvider_TensorRT_V2"},
    {171, "CreateTensorRTProviderOptions"}, {172, "UpdateTensorRTProviderOptions"},
    {173, "GetTensorRTProviderOptionsAsString"}, {175, "EnableOrtCustomOps"},
    {179, "CreateSparseTensorAsOrtValue"}, {180, "FillSparseTensorCoo"}, {181, "FillSparseTensorCsr"},
    {182, "FillSparseTensorBlockSparse"}, {183, "CreateSparseTensorWithValuesAsOrtValue"},
    {184, "UseCooIndices"}, {185, "UseCsrIndices"}, {186, "UseBlockSparseIndices"},
    {187, "GetSparseTensorFormat"}, {188, "GetSparseTensorValuesTypeAndShape"},
    {189, "GetSparseTensorValues"}, {190, "GetSparseTensorIndicesTypeShape"}, {191, "GetSparseTensorIndices"},
    {193, "KernelContext_GetGPUComputeStream"}, {195, "GetExecutionProviderApi"},
    {196, "SessionOptionsSetCustomCreateThreadFn"}, {197, "SessionOptionsSetCustomThreadCreationOptions"},
    {198, "SessionOptionsSetCustomJoinThreadFn"}, {199, "SetGlobalCustomCreateThreadFn"},
    {200, "SetGlobalCustomThreadCreationOptions"}, {201, "SetGlobalCustomJoinThreadFn"},
    {204, "SessionOptionsAppendExecutionProvider_CUDA_V2"}, {205, "CreateCUDAProviderOptions"},
    {206, "UpdateCUDAProviderOptions"}, {207, "GetCUDAProviderOptionsAsString"},
    {209, "SessionOptionsAppendExecutionProvider_MIGraphX"}, {210, "AddExternalInitializers"},
    {211, "CreateOpAttr"}, {213, "CreateOp"}, {214, "InvokeOp"}, {217, "CopyKernelInfo"},
    {220, "SessionOptionsAppendExecutionProvider_CANN"}, {221, "CreateCANNProviderOptions"},
    {222, "UpdateCANNProviderOptions"}, {223, "GetCANNProviderOptionsAsString"},
    {228, "RegisterCustomOpsLibrary_V2"}, {229, "RegisterCustomOpsUsingFunction"},
    {230, "KernelInfo_GetInputCount"}, {231, "KernelInfo_GetOutputCount"}, {232, "KernelInfo_GetInputName"},
    {233, "KernelInfo_GetOutputName"}, {234, "KernelInfo_GetInputTypeInfo"},
    {235, "KernelInfo_GetOutputTypeInfo"}, {236, "KernelInfoGetAttribute_tensor"},
    {239, "SessionOptionsAppendExecutionProvider_Dnnl"}, {240, "CreateDnnlProviderOptions"},
    {241, "UpdateDnnlProviderOptions"}, {242, "GetDnnlProviderOptionsAsString"},
    {244, "KernelInfo_GetNodeName"}, {245, "KernelInfo_GetLogger"}, {246, "KernelContext_GetLogger"},
    {247, "Logger_LogMessage"}, {248, "Logger_GetLoggingSeverityLevel"},
    {249, "KernelInfoGetConstantInput_tensor"}, {253, "KernelContext_GetAllocator"},
    {255, "CreateROCMProviderOptions"}, {256, "UpdateROCMProviderOptions"},
    {257, "GetROCMProviderOptionsAsString"}, {260, "RunAsync"},
    {261, "UpdateTensorRTProviderOptionsWithValue"}, {262, "GetTensorRTProviderOptionsByName"},
    {263, "UpdateCUDAProviderOptionsWithValue"}, {264, "GetCUDAProviderOptionsByName"},
    {265, "KernelContext_GetResource"}, {267, "ShapeInferContext_GetInputCount"},
    {268, "ShapeInferContext_GetInputTypeShape"}, {269, "ShapeInferContext_GetAttribute"},
    {270, "ShapeInferContext_SetOutputTypeShape"}, {271, "SetSymbolicDimensions"}, {272, "ReadOpAttr"},
    {274, "KernelContext_ParallelFor"}, {275, "SessionOptionsAppendExecutionProvider_OpenVINO_V2"},
    {276, "SessionOptionsAppendExecutionProvider_VitisAI"}, {277, "KernelContext_GetScratchBuffer"},
    {278, "KernelInfoGetAllocator"}, {279, "AddExternalInitializersFromFilesInMemory"},
    {280, "CreateLoraAdapter"}, {281, "CreateLoraAdapterFromArray"}, {283, "RunOptionsAddActiveLoraAdapter"},
    {289, "GetValueInfoName"}, {290, "GetValueInfoTypeInfo"}, 
    {301, "RegisterExecutionProviderLibrary"},
    {302, "UnregisterExecutionProviderLibrary"}, {304, "SessionOptionsAppendExecutionProvider_V2"},
    {305, "SessionOptionsSetEpSelectionPolicy"}, {306, "SessionOptionsSetEpSelectionPolicyDelegate"},
    {319, "AllocatorGetStats"}, {323, "ValueInfo_GetValueProducer"}, {324, "ValueInfo_GetValueNumConsumers"},
    {325, "ValueInfo_GetValueConsumers"}, {326, "ValueInfo_GetInitializerValue"},
    {327, "ValueInfo_GetExternalInitializerInfo"}, {328, "ValueInfo_IsRequiredGraphInput"},
    {329, "ValueInfo_IsOptionalGraphInput"}, {330, "ValueInfo_IsGraphOutput"},
    {331, "ValueInfo_IsConstantInitializer"}, {332, "ValueInfo_IsFromOuterScope"}, {333, "Graph_GetName"},
    {334, "Graph_GetModelPath"}, {335, "Graph_GetOnnxIRVersion"}, {336, "Graph_GetNumOperatorSets"},
    {337, "Graph_GetOperatorSets"}, {338, "Graph_GetNumInputs"}, {339, "Graph_GetInputs"},
    {340, "Graph_GetNumOutputs"}, {341, "Graph_GetOutputs"}, {342, "Graph_GetNumInitializers"},
    {343, "Graph_GetInitializers"}, {344, "Graph_GetNumNodes"}, {345, "Graph_GetNodes"},
    {346, "Graph_GetParentNode"}, {347, "Graph_GetGraphView"}, {348, "Node_GetId"}, {349, "Node_GetName"},
    {350, "Node_GetOperatorType"}, {351, "Node_GetDomain"}, {352, "Node_GetSinceVersion"},
    {353, "Node_GetNumInputs"}, {354, "Node_GetInputs"}, {355, "Node_GetNumOutputs"},
    {356, "Node_GetOutputs"}, {357, "Node_GetNumImplicitInputs"}, {358, "Node_GetImplicitInputs"},
    {359, "Node_GetNumAttributes"}, {360, "Node_GetAttributes"}, {361, "Node_GetAttributeByName"},
    {362, "OpAttr_GetTensorAttributeAsOrtValue"}, {363, "OpAttr_GetType"}, {364, "OpAttr_GetName"},
    {365, "Node_GetNumSubgraphs"}, {366, "Node_GetSubgraphs"}, {367, "Node_GetGraph"},
    {368, "Node_GetEpName"}, {375, "CreateSharedAllocator"}, {376, "GetSharedAllocator"},
    {379, "GetSessionOptionsConfigEntries"}, {380, "SessionGetMemoryInfoForInputs"},
    {381, "SessionGetMemoryInfoForOutputs"}, {382, "SessionGetEpDeviceForInputs"},
    {383, "CreateSyncStreamForEpDevice"}, {386, "CopyTensors"}, {387, "Graph_GetModelMetadata"},
    {388, "GetModelCompatibilityForEpDevices"}, {389, "CreateExternalInitializerInfo"},
    {391, "KernelInfo_GetConfigEntries"}, {392, "KernelInfo_GetOperatorDomain"},
    {393, "KernelInfo_GetOperatorType"}, {394, "KernelInfo_GetOperatorSinceVersion"},
    {396, "SessionGetEpDeviceForOutputs"}, {397, "GetNumHardwareDevices"}, {398, "GetHardwareDevices"},
    {399, "GetHardwareDeviceEpIncompatibilityDetails"},
    {400, "DeviceEpIncompatibilityDetails_GetReasonsBitmask"},
    {401, "DeviceEpIncompatibilityDetails_GetNotes"}, {402, "DeviceEpIncompatibilityDetails_GetErrorCode"},
    {404, "GetCompatibilityInfoFromModel"}, {405, "GetCompatibilityInfoFromModelBytes"},
    {406, "CreateEnvWithOptions"}, {407, "Session_GetEpGraphAssignmentInfo"},
    {408, "EpAssignedSubgraph_GetEpName"}, {409, "EpAssignedSubgraph_GetNodes"},
    {410, "EpAssignedNode_GetName"}, {411, "EpAssignedNode_GetDomain"},
    {412, "EpAssignedNode_GetOperatorType"}, {415, "RunOptionsEnableProfiling"},
    {417, "KernelInfoGetAttributeArray_string"}, {418, "SetPerSessionThreadPoolCallbacks"},
    {419, "GetMemPatternEnabled"}, {420, "GetSessionExecutionMode"}, {421, "SessionReleaseCapturedGraph"},
    {423, "KernelContext_GetSyncStream"}, {424, "SessionOptionsSetWeightlessSourceModelBuffer"},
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
