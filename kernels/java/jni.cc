// The native methods of dev.opkiln.Session, which checks their arguments. A function that fails leaves a Java
// exception pending, and its callers then make no further call that an exception forbids.
#include <jni.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "include/opkiln.h"

namespace {

constexpr char kTensorClass[] = "dev/opkiln/Tensor";
constexpr int kLocalReferences = 8;  // For one value, without those that it holds.

bool holds_values(int32_t type) { return type >= 256; }

// One call from Java, with the memory that lasts until it returns.
class Call {
 public:
  explicit Call(JNIEnv* java) : java_(java), tensor_class_(java->FindClass(kTensorClass)) {}
  Call(const Call&) = delete;
  ~Call() {
    while (last_ != nullptr) std::free(std::exchange(last_, last_->previous));
  }

  bool failed() const { return java_->ExceptionCheck() != JNI_FALSE; }

  template <class T>
  T* allocate(size_t count) {
    if (failed()) return nullptr;
    const bool fits = count < (SIZE_MAX - sizeof(Block)) / sizeof(T);
    auto* block = static_cast<Block*>(fits ? std::calloc(1, sizeof(Block) + count * sizeof(T)) : nullptr);
    if (block == nullptr) return refuse("out of memory");
    block->previous = std::exchange(last_, block);
    return reinterpret_cast<T*>(block + 1);
  }

  std::nullptr_t refuse(const char* message) {
    jbyteArray text = bytes(message, std::strlen(message));
    jclass kind = failed() ? nullptr : java_->FindClass("dev/opkiln/OpkilnException");
    jobject exception =
        failed() ? nullptr : java_->NewObject(kind, java_->GetMethodID(kind, "<init>", "([B)V"), text);
    if (!failed()) java_->Throw(static_cast<jthrowable>(exception));
    return nullptr;
  }

  jlong opened(opkiln_session* session) {
    if (session == nullptr) refuse(error.message);
    return static_cast<jlong>(reinterpret_cast<uintptr_t>(session));
  }

  opkiln_string text(jobject array) {
    const jsize size = java_->GetArrayLength(static_cast<jarray>(array));
    char* data = allocate<char>(size);
    if (data != nullptr)
      java_->GetByteArrayRegion(static_cast<jbyteArray>(array), 0, size, reinterpret_cast<jbyte*>(data));
    return {data, static_cast<size_t>(size)};
  }

  // A slice may start at any byte, but numbers may not.
  const void* contents(jobject buffer, size_t alignment, size_t& size) {
    size = java_->GetDirectBufferCapacity(buffer);
    const void* data = java_->GetDirectBufferAddress(buffer);
    if (data != nullptr && reinterpret_cast<uintptr_t>(data) % alignment == 0) return data;
    char* copy = allocate<char>(size);
    return copy != nullptr && data != nullptr ? std::memcpy(copy, data, size) : copy;
  }

  // Fills an array with `read(element)` for each element of Java's.
  template <class T, class Read>
  T* from_java(jobject array, size_t& size, Read read) {
    const jsize count = java_->GetArrayLength(static_cast<jarray>(array));
    T* items = allocate<T>(count);
    for (jsize i = 0; i < count && !failed() && java_->PushLocalFrame(kLocalReferences) == 0; ++i) {
      items[i] = read(java_->GetObjectArrayElement(static_cast<jobjectArray>(array), i));
      java_->PopLocalFrame(nullptr);
    }
    size = count * sizeof(T);
    return items;
  }

  opkiln_string* texts(jobject array, size_t& size) {
    return from_java<opkiln_string>(array, size, [this](jobject element) { return text(element); });
  }

  opkiln_tensor* values(jobject array, size_t& size) {
    return from_java<opkiln_tensor>(array, size, [this](jobject element) { return value(element); });
  }

  jobjectArray to_java(const opkiln_tensor* values, size_t count, bool with_data) {
    return make_array(tensor_class_, count, [&](size_t i) { return to_java(values[i], with_data); });
  }

  opkiln_error error;

 private:
  struct alignas(16) Block {
    Block* previous;
  };

  jobject field(jobject tensor, const char* name, const char* type) {
    return java_->GetObjectField(tensor, java_->GetFieldID(tensor_class_, name, type));
  }

  opkiln_tensor value(jobject tensor) {
    opkiln_tensor value = {.type = java_->GetIntField(tensor, java_->GetFieldID(tensor_class_, "type", "I"))};
    auto* const shape = static_cast<jlongArray>(field(tensor, "dims", "[J"));
    value.rank = java_->GetArrayLength(shape);
    auto* dims = allocate<jlong>(value.rank);
    if (dims == nullptr) return value;
    java_->GetLongArrayRegion(shape, 0, value.rank, dims);
    value.dims = reinterpret_cast<const int64_t*>(dims);
    jobject content = field(tensor, "content", "Ljava/lang/Object;");
    value.data = holds_values(value.type)      ? values(content, value.bytes)
                 : value.type == OPKILN_STRING ? texts(content, value.bytes)
                                               : contents(content, sizeof(int64_t), value.bytes);
    return value;
  }

  jbyteArray bytes(const char* data, size_t size) {
    jbyteArray array = java_->NewByteArray(static_cast<jsize>(size));
    if (array != nullptr && size != 0) {
      java_->SetByteArrayRegion(array, 0, static_cast<jsize>(size), reinterpret_cast<const jbyte*>(data));
    }
    return array;
  }

  template <class Make>
  jobjectArray make_array(jclass kind, size_t count, Make make) {
    jobjectArray array = failed() ? nullptr : java_->NewObjectArray(static_cast<jsize>(count), kind, nullptr);
    for (size_t i = 0; i < count && !failed() && java_->PushLocalFrame(kLocalReferences) == 0; ++i) {
      jobject element = make(i);
      if (!failed()) java_->SetObjectArrayElement(array, static_cast<jsize>(i), element);
      java_->PopLocalFrame(nullptr);
    }
    return array;
  }

  jobject content_to_java(const opkiln_tensor& value) {
    if (value.bytes > INT32_MAX) return refuse("an output has more than 2 GiB, which Java cannot hold");
    if (holds_values(value.type)) {
      return to_java(static_cast<const opkiln_tensor*>(value.data), value.bytes / sizeof(opkiln_tensor),
                     true);
    }
    if (value.type != OPKILN_STRING) {
      void* data = value.bytes != 0 ? const_cast<void*>(value.data) : this;  // It may not be null.
      return java_->NewDirectByteBuffer(data, static_cast<jlong>(value.bytes));
    }
    const auto* strings = static_cast<const opkiln_string*>(value.data);
    return make_array(java_->FindClass("[B"), value.bytes / sizeof(opkiln_string),
                      [&](size_t i) { return bytes(strings[i].data, strings[i].size); });
  }

  jobject to_java(const opkiln_tensor& value, bool with_data) {
    jobject content = with_data ? content_to_java(value) : nullptr;
    jbyteArray name =
        failed() ? nullptr : bytes(value.name, value.name != nullptr ? std::strlen(value.name) : 0);
    jlongArray dims = failed() || value.rank < 0 ? nullptr : java_->NewLongArray(value.rank);
    if (failed()) return nullptr;
    if (value.rank > 0)
      java_->SetLongArrayRegion(dims, 0, value.rank, reinterpret_cast<const jlong*>(value.dims));
    jmethodID make = java_->GetStaticMethodID(tensor_class_, "fromLibrary",
                                              "([BI[JLjava/lang/Object;)Ldev/opkiln/Tensor;");
    return java_->CallStaticObjectMethod(tensor_class_, make, name, value.type, dims, content);
  }

  JNIEnv* java_;
  jclass tensor_class_;
  Block* last_ = nullptr;
};

opkiln_session* session_of(jlong handle) {
  return reinterpret_cast<opkiln_session*>(
      static_cast<uintptr_t>(handle));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

extern "C" {

JNIEXPORT jlong Java_dev_opkiln_Session_openFile(JNIEnv* java, jclass, jbyteArray path, jint threads) {
  Call call(java);
  const char* text = call.text(path).data;
  return call.failed() ? 0 : call.opened(opkiln_open(text, threads, &call.error));
}

// An app's package aligns its assets to 4 bytes, which is all that reading a model needs.
JNIEXPORT jlong Java_dev_opkiln_Session_openMemory(JNIEnv* java, jclass, jobject model, jint threads) {
  Call call(java);
  size_t bytes = 0;
  const void* data = call.contents(model, sizeof(int32_t), bytes);
  return call.failed() ? 0 : call.opened(opkiln_open_memory(data, bytes, threads, &call.error));
}

JNIEXPORT jobjectArray Java_dev_opkiln_Session_declared(JNIEnv* java, jclass, jlong handle,
                                                        jboolean outputs) {
  size_t count = 0;
  const opkiln_tensor* values =
      (outputs != JNI_FALSE ? opkiln_outputs : opkiln_inputs)(session_of(handle), &count);
  return Call(java).to_java(values, count, false);
}

JNIEXPORT jobjectArray Java_dev_opkiln_Session_compute(JNIEnv* java, jclass, jlong handle, jobjectArray names,
                                                       jobjectArray tensors) {
  Call call(java);
  size_t size = 0;
  const opkiln_string* texts = call.texts(names, size);
  opkiln_tensor* inputs = call.failed() ? nullptr : call.values(tensors, size);
  if (inputs == nullptr || call.failed()) return nullptr;
  size_t count = size / sizeof(opkiln_tensor);
  for (size_t i = 0; i < count; ++i) inputs[i].name = texts[i].data;
  const opkiln_tensor* outputs = opkiln_run(session_of(handle), inputs, count, &call.error);
  if (outputs == nullptr) return call.refuse(call.error.message);
  opkiln_outputs(session_of(handle), &count);
  return call.to_java(outputs, count, true);
}

JNIEXPORT void Java_dev_opkiln_Session_stop(JNIEnv*, jclass, jlong handle) {
  opkiln_cancel(session_of(handle));
}

JNIEXPORT void Java_dev_opkiln_Session_release(JNIEnv*, jclass, jlong handle) {
  opkiln_close(session_of(handle));
}
}
