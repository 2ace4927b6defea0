// The field numbers of onnx.proto that the reader uses, by message.
#pragma once

namespace opkiln::model::onnx {

// clang-format off
namespace model { enum { kIrVersion = 1, kGraph = 7, kOpsets = 8, kMetadata = 14, kFunctions = 25 }; }
namespace opset { enum { kDomain = 1, kVersion = 2 }; }
namespace function {
enum { kName = 1, kInputs = 4, kOutputs = 5, kNodes = 7, kOpsets = 9, kDomain = 10, kDefaults = 11, kOverload = 13 };
}
namespace graph {
enum { kNodes = 1, kInitializers = 5, kInputs = 11, kOutputs = 12, kValueInfo = 13, kSparseInitializers = 15 };
}
namespace node { enum { kInputs = 1, kOutputs = 2, kName = 3, kOp = 4, kAttributes = 5, kDomain = 7, kOverload = 8 }; }
namespace attribute {
enum {
  kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5, kGraph = 6, kFloats = 7, kInts = 8, kStrings = 9,
  kGraphs = 11, kType = 14, kKind = 20, kReference = 21, kSparseTensor = 22
};
enum Kind { kFloatKind = 1, kIntKind = 2, kStringKind = 3 };
}
namespace value_info { enum { kName = 1, kType = 2 }; }
namespace type { enum { kTensor = 1, kSequence = 4, kMap = 5, kOpaque = 7, kSparseTensor = 8, kOptional = 9 }; }
namespace tensor_type { enum { kElement = 1, kShape = 2 }; }
namespace container_type { enum { kItem = 1 }; }
namespace map_type { enum { kKey = 1, kValue = 2 }; }
namespace opaque_type { enum { kDomain = 1, kName = 2 }; }
namespace shape { enum { kDimensions = 1 }; }
namespace dimension { enum { kSize = 1, kName = 2, kDenotation = 3 }; }
namespace tensor {
enum {
  kDims = 1, kElement = 2, kFloats = 4, kInt32s = 5, kStrings = 6, kInt64s = 7, kName = 8, kRaw = 9, kDoubles = 10,
  kUint64s = 11, kExternalData = 13, kLocation = 14
};
enum Location { kExternalLocation = 1 };
}
namespace sparse_tensor { enum { kValues = 1, kIndices = 2, kDims = 3 }; }
namespace entry { enum { kKey = 1, kValue = 2 }; }
// clang-format on

}  // namespace opkiln::model::onnx
