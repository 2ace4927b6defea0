// An app that knows only ONNX Runtime. It prints all that it learns of a model and computes with it.
// Usage: onnxruntime_app MODEL [DIM,DIM,... RAW_FILE]...    a pair for each input; strings are lines
#include <onnxruntime_cxx_api.h>

#include <cstring>
#include <fstream>
#include <future>
#include <iostream>
#include <sstream>

namespace {

using Values = std::vector<Ort::Value>;

std::string read_file(const char* path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

template <class Items>
std::string listed(const Items& items) {
  std::ostringstream text;
  for (const auto& item : items) text << item << ',';
  return text.str();
}

void print_declared(const std::string& name, const Ort::TypeInfo& type) {
  const auto info = type.GetTensorTypeAndShapeInfo();
  std::cout << "input " << name << ' ' << type.GetONNXType() << ' ' << info.GetElementType() << ' '
            << listed(info.GetShape()) << listed(info.GetSymbolicDimensions()) << '\n';
}

void print_metadata(const Ort::ModelMetadata& metadata) {
  Ort::AllocatorWithDefaultOptions heap;
  std::cout << "metadata " << metadata.GetProducerNameAllocated(heap).get() << '|'
            << metadata.GetDomainAllocated(heap).get() << '|' << metadata.GetDescriptionAllocated(heap).get()
            << '|' << metadata.GetGraphDescriptionAllocated(heap).get() << '|' << metadata.GetVersion() << '|'
            << (metadata.LookupCustomMetadataMapAllocated("absent", heap) == nullptr) << '\n';
  for (const auto& key : metadata.GetCustomMetadataMapKeysAllocated(heap)) {
    std::cout << "entry " << key.get() << '='
              << metadata.LookupCustomMetadataMapAllocated(key.get(), heap).get() << '\n';
  }
}

Ort::Value make_input(ONNXTensorElementDataType type, const char* shape, std::string& raw) {
  std::vector<int64_t> dims;
  std::istringstream words(shape), lines(raw);
  for (std::string word; std::getline(words, word, ',');) dims.push_back(std::stoll(word));
  if (type != ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) {
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    return Ort::Value::CreateTensor(memory, raw.data(), raw.size(), dims.data(), dims.size(), type);
  }
  Ort::AllocatorWithDefaultOptions heap;
  Ort::Value value = Ort::Value::CreateTensor(heap, dims.data(), dims.size(), type);
  size_t index = 0;
  for (std::string line; std::getline(lines, line);) value.FillStringTensorElement(line.c_str(), index++);
  return value;
}

std::string content_of(const Ort::Value& value) {
  const auto info = value.GetTensorTypeAndShapeInfo();
  std::string raw;
  if (info.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) {
    raw.assign(static_cast<const char*>(value.GetTensorRawData()), value.GetTensorSizeInBytes());
  } else {
    for (size_t i = 0; i < info.GetElementCount(); ++i) raw += value.GetStringTensorElement(i) + '\n';
  }
  std::string text = std::to_string(info.GetElementType()) + ' ' + listed(info.GetShape()) + ' ';
  for (const unsigned char byte : raw) text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return text;
}

template <class Work>
void print_refusal(const char* what, const Work& work) {
  try {
    work();
    std::cout << "accepted " << what << '\n';
  } catch (const Ort::Exception& error) {
    std::cout << "refused " << what << ' ' << error.GetOrtErrorCode() << '\n';
  }
}

std::vector<const char*> pointers_to(const std::vector<std::string>& names) {
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

void exercise(char** arguments) {
  const Ort::Env environment(ORT_LOGGING_LEVEL_FATAL, "app");
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(2).SetGraphOptimizationLevel(ORT_ENABLE_BASIC).DisableMemPattern();
  const std::string model = read_file(arguments[0]);
  Ort::Session session(environment, arguments[0], options);
  Ort::Session from_memory(environment, model.data(), model.size(), options.Clone());
  print_metadata(session.GetModelMetadata());

  const auto input_names = session.GetInputNames(), output_names = session.GetOutputNames();
  auto in = pointers_to(input_names), out = pointers_to(output_names);
  std::vector<std::string> raw(in.size());
  Values inputs;
  for (size_t i = 0; i < in.size(); ++i) {
    const Ort::TypeInfo type = session.GetInputTypeInfo(i);
    print_declared(in[i], type);
    raw[i] = read_file(arguments[2 + 2 * i]);
    inputs.push_back(
        make_input(type.GetTensorTypeAndShapeInfo().GetElementType(), arguments[1 + 2 * i], raw[i]));
  }
  const auto run = [&](Ort::Session* on) {
    return on->Run(Ort::RunOptions(), in.data(), inputs.data(), in.size(), out.data(), out.size());
  };

  Values outputs = run(&session);
  std::future<Values> others[] = {std::async(std::launch::async, run, &session),
                                  std::async(std::launch::async, run, &session),
                                  std::async(std::launch::async, run, &from_memory)};
  for (auto& other : others)
    std::cout << "same " << (content_of(other.get()[0]) == content_of(outputs[0])) << '\n';

  // Once more, into the tensors that it has.
  std::memset(outputs[0].GetTensorMutableRawData(), 0, outputs[0].GetTensorSizeInBytes());
  session.Run(Ort::RunOptions{nullptr}, in.data(), inputs.data(), in.size(), out.data(), outputs.data(),
              out.size());
  for (size_t i = 0; i < out.size(); ++i)
    std::cout << "output " << out[i] << ' ' << content_of(outputs[i]) << '\n';

  print_refusal("a missing file", [&] { const Ort::Session none(environment, "/no/such.onnx", options); });
  print_refusal("an index", [&] { session.GetInputTypeInfo(in.size()); });
  in[0] = "unknown";
  print_refusal("an input's name", [&] { run(&session); });
  in[0] = input_names[0].c_str();
  out[0] = "unknown";
  print_refusal("an output's name", [&] { run(&session); });
}

}  // namespace

int main(int, char** argv) {
  try {
    exercise(argv + 1);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
