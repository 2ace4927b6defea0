// The native methods of dev.opkiln.Session, which checks their arguments. A function that fails leaves a Java
// exception pending, and its callers then make no further call that an exception forbids.
#include <jni.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "include/opkiln.h"

namespace {

constexpr int kLocalReferences = 8;  // For one value, without those that it holds.

bool holds_values(int32_t type) { return type >= 256; }

// Looking these up takes longer than a small model's run. They are set as Session is initialised.
struct {
  jclass tensor;
  jfieldID type, dims, content;
  jmethodID from_library;
} known;

// One call from Java, with the memory that lasts until it returns.
class Call {
 public:
  explicit Call(JNIEnv* java) : java_(java) {}
  Call(const Call&) = delete;
  ~Call() {
    while (last_ != nullptr) std::free(std::exchange(last_, last_->previous));
  }

  bool failed() const { return java_->ExceptionCheck() != JNI_FALSE; }

  void* allocate(size_t count, size_t size) {
    if (failed()) return nullptr;
    const bool fits = count < (SIZE_MAX - sizeof(Block)) / size;
    auto* block = static_cast<Block*>(fits ? std::calloc(1, sizeof(Block) + count * size) : nullptr);
    if (block == nullptr) return refuse("out of memory");
    block->previous = std::exchange(last_, block);
    return block + 1;
  }

  template <class T>
  T* allocate(size_t count) {
    return static_cast<T*>(allocate(count, sizeof(T)));
  }

  std::nullptr_t refuse(const char* message) {
    const jvalue text = {.l = bytes(message, std::strlen(message))};
    jclass kind = failed() ? nullptr : java_->FindClass("dev/opkiln/OpkilnException");
    jobject exception =
        failed() ? nullptr : java_->NewObjectA(kind, java_->GetMethodID(kind, "<init>", "([B)V"), &text);
    if (!failed()) java_->Throw(static_cast<jthrowable>(exception));
    return nullptr;
  }

  jlong opened(opkiln_session* session) {
    if (session == nullptr) refuse(error.message);
    return static_cast<jlong>(reinterpret_cast<uintptr_t>(session));
  }

  opkiln_string text(jobject array) {
    if (array == nullptr) return {};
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

  // A value that has a taker gives null.
  jobjectArray to_java(const opkiln_tensor* values, size_t count, bool with_data,
                       const opkiln_string* takers = nullptr) {
    return make_array(known.tensor, count, [&](size_t i) {
      return takers != nullptr && takers[i].data != nullptr ? nullptr : to_java(values[i], with_data);
    });
  }

  opkiln_error error;

 private:
  struct alignas(16) Block {
    Block* previous;
  };

  opkiln_tensor value(jobject tensor) {
    opkiln_tensor value = {.type = java_->GetIntField(tensor, known.type)};
    auto* const shape = static_cast<jlongArray>(java_->GetObjectField(tensor, known.dims));
    value.rank = java_->GetArrayLength(shape);
    auto* dims = allocate<jlong>(value.rank);
    if (dims == nullptr) return value;
    java_->GetLongArrayRegion(shape, 0, value.rank, dims);
    value.dims = reinterpret_cast<const int64_t*>(dims);
    jobject content = java_->GetObjectField(tensor, known.content);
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
    const jvalue arguments[] = {{.l = name}, {.i = value.type}, {.l = dims}, {.l = content}};
    return java_->CallStaticObjectMethodA(known.tensor, known.from_library, arguments);
  }

  JNIEnv* java_;
  Block* last_ = nullptr;
};

template <class T>
T* at(jlong address) {
  return reinterpret_cast<T*>(static_cast<uintptr_t>(address));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

extern "C" {

JNIEXPORT void Java_dev_opkiln_Session_initialize(JNIEnv* java, jclass, jclass tensor) {
  known = {static_cast<jclass>(java->NewGlobalRef(tensor)), java->GetFieldID(tensor, "type", "I"),
           java->GetFieldID(tensor, "dims", "[J"), java->GetFieldID(tensor, "content", "Ljava/lang/Object;"),
           java->GetStaticMethodID(tensor, "fromLibrary", "([BI[JLjava/lang/Object;)Ldev/opkiln/Tensor;")};
}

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
      (outputs != JNI_FALSE ? opkiln_outputs : opkiln_inputs)(at<opkiln_session>(handle), &count);
  return Call(java).to_java(values, count, false);
}

// `fed_to` has for each output the name of the input that takes it, or null. `last` holds the address of the
// last run's outputs while they are valid.
JNIEXPORT jobjectArray Java_dev_opkiln_Session_compute(JNIEnv* java, jclass, jlong handle, jobjectArray names,
                                                       jobjectArray tensors, jobjectArray fed_to,
                                                       jlongArray last) {
  Call call(java);
  size_t size = 0;
  const opkiln_string* takers = call.texts(fed_to, size);
  const size_t output_count = size / sizeof(opkiln_string);
  const opkiln_string* texts = call.failed() ? nullptr : call.texts(names, size);
  const opkiln_tensor* given = call.failed() ? nullptr : call.values(tensors, size);
  const size_t given_count = size / sizeof(opkiln_tensor);
  auto* inputs = call.allocate<opkiln_tensor>(given_count + output_count);
  if (inputs == nullptr) return nullptr;
  size_t count = 0;
  for (; count < given_count; ++count) (inputs[count] = given[count]).name = texts[count].data;

  jlong address = 0;
  java->GetLongArrayRegion(last, 0, 1, &address);
  bool feeds_any = false, feeds_all = true;
  for (size_t i = 0; address != 0 && i < output_count; ++i) {
    if (takers[i].data == nullptr) continue;
    const auto is_taker = [&](const opkiln_string& name) {
      return std::strcmp(name.data, takers[i].data) == 0;
    };
    const bool is_given = std::any_of(texts, texts + given_count, is_taker);
    if (!is_given) (inputs[count++] = at<const opkiln_tensor>(address)[i]).name = takers[i].data;
    feeds_any |= !is_given;
    feeds_all &= !is_given;
  }

  // A run that fails leaves only its inputs as they were.
  const opkiln_tensor* outputs = opkiln_run(at<opkiln_session>(handle), inputs, count, &call.error);
  if (outputs != nullptr || !feeds_any || !feeds_all)
    address = static_cast<jlong>(reinterpret_cast<uintptr_t>(outputs));
  java->SetLongArrayRegion(last, 0, 1, &address);
  if (outputs == nullptr) return call.refuse(call.error.message);
  return call.to_java(outputs, output_count, true, takers);
}

JNIEXPORT void Java_dev_opkiln_Session_stop(JNIEnv*, jclass, jlong handle) {
  opkiln_cancel(at<opkiln_session>(handle));
}

JNIEXPORT void Java_dev_opkiln_Session_release(JNIEnv*, jclass, jlong handle) {
  opkiln_close(at<opkiln_session>(handle));
}
}
