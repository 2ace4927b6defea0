// A model and all that follows from its weights alone, which any number of sessions share.
//
// A large weight stays as the file has it until a kernel asks for it. One that kernels only pack or fold is
// let go when the last of them has done so, and what they make of it is kept here, so that it exists once.
#pragma once

#include "model/model.h"
#include "model/name_table.h"
#include "os/os.h"
#include "runtime/memory.h"
#include "runtime/model_files.h"
#include "runtime/tensor.h"

namespace opkiln {

struct CustomNodes;

// An initializer, or the result of a node that reads only weights.
struct Weight {
  // Smaller ones are not worth the book-keeping: they are decoded at load, and stay.
  static constexpr size_t kLeastLargeBytes = 16 << 10;

  // One input of one node, by an output of that.
  struct Reader {
    model::ValueId output;
    int input;
  };

  bool is_gone() const { return raw.empty() && tensor.data == nullptr; }

  Tensor tensor;     // A large one has data only while it is decoded.
  model::Bytes raw;  // Of a large initializer, at any alignment, until it is let go.
  Arena *raw_memory, *memory;
  Weight* source;  // Whose memory this one views.
  bool is_large, has_halves;
  bool is_kept;  // Steps read it.
  int viewers;
  int readers;   // In the whole model.
  int finished;  // Of those.
};

// Once it is loaded, all but the const functions need the mutex.
class Weights {
 public:
  struct Origin {
    const char* path;  // Null for a model in memory.
    model::Bytes memory;
    bool stays;                    // It does not change while this lasts, so nothing need be copied.
    const char* folder = nullptr;  // Of the external weights of a model in memory.
  };

  // A form that Memory::pack has made, or a decoded attribute.
  struct Packed {
    struct Key {
      uint64_t signature, bytes;
      KeptName name;
    } key;
    void* data;
    bool is_begun, is_ready;  // A run may be cancelled between the two.
  };

  Weights() = default;
  ~Weights() { files_.close(); }

  // The first session is laid out between the two, while the verdict can still read the file.
  void load(const Origin& origin);
  void finish_loading();

  // For a model that is not in any file.
  void adopt(const model::Model& model);

  const model::Model& model() const { return *model_; }
  bool may_be_overridden() const {
    return built_with(Extra::kOverrides) && !model_->graph.overridable.empty();
  }
  Weight*& of(model::ValueId id) const { return values_[id]; }
  const Tensor& attribute(const model::Attribute& attribute);

  // The stored elements, which lie at any alignment if `unaligned` allows. Null once it has been let go.
  const void* elements(Weight& weight, bool unaligned);

  // A reader needs a weight no more.
  void finish(Weight& weight, Weight::Reader reader);

  // Adds one if there is none. Until it is ready its data are zeros.
  Packed& packed(uint64_t signature, const KeptName& name, size_t bytes);

  void evict() const { files_.evict(); }

  Meter meter;
  Arena arena{&meter};
  os::Mutex mutex;
  int sessions = 1;
  CustomNodes* custom_nodes = nullptr;
  std::span<ElementType> types;  // By value, as the first session has foreseen them.

 private:
  Weight& decode(const model::Tensor& stored, bool may_wait);
  void decode(const model::Tensor& stored, bool may_wait, Weight& weight, Arena& scratch);
  bool decode_attributes(const model::Graph& graph);
  Weight* equal_to(const model::Tensor& stored, model::Bytes raw) const;
  void convert(model::Bytes raw, ElementType type, size_t count, void* to) const;
  void let_go(Weight& weight);
  void* allocate_packed(size_t bytes);

  ModelFiles files_{arena};
  const model::Model* model_ = nullptr;
  std::span<Weight*> values_;
  List<Weight*> comparable_;
  bool stays_ = false, has_branches_ = false;
  std::span<uint32_t> finished_;  // By a reader's output, a bit for each of its inputs.
  List<Packed*> packed_;
  model::NameTable positions_{arena};  // In that list, from 1.

  // Large packed forms lie one after the other, in the order in which a run reads them.
  Reservation* shelf_ = nullptr;
  size_t shelved_ = 0;
};

}  // namespace opkiln
