// Whether the kernels can run a node, and what they need for it. The gate asks this of an upload, and a
// library of each node as it loads, so a model that fits also runs.
#pragma once

#include "base/arena.h"
#include "base/function_ref.h"
#include "model/attributes.h"
#include "types/feature.h"

namespace opkiln {

// Rises when existing kernels, or the library's border, learn something. What they learn is marked with the
// new number, and so does not fit the libraries that were built before.
inline constexpr int kRevision = 2;

inline constexpr int kMaxRank = 8;

// What a file shows of a value. The server infers more of it than a library does.
struct Known {
  ElementType type = kUndefined;
  int rank = -1;
  int64_t count = -1;  // Of its elements.
  const model::Tensor* constant = nullptr;
  bool is_model_input = false;  // Only the server tells.
};

// As a model declares or stores it.
Known known_of(const model::Value& value);

// Calls `fail`, with a phrase as Verdict does, if no tensor can be like this.
void judge_value(const Known& value);

// The same for the declared type of a model's input or output, which may be null. Returns the revision that
// it needs.
int judge_border_type(const model::Type* type);

// Whether a node that slides a window needs Extra::kAutoPad.
inline bool has_auto_pad(const model::Attributes& attributes) {
  const auto mode = attributes.get<std::string_view>("auto_pad", "");
  return !mode.empty() && mode[0] != 'N';
}

// A refusal is a call of `fail`, with a phrase that can follow "no kernel for Conv with".
class Verdict {
 public:
  using Classifier = void (*)(Verdict&);

  // `text` is the kernel's signature, then ';' and its attributes; see Declaration.
  Verdict(const model::Node& node, std::string_view text, FunctionRef<Known(model::ValueId)> known,
          Arena& scratch);

  // Checks the inputs, outputs and attributes, and then lets the kernel's own classifier, if any, look.
  void reach(Classifier classify);

  // By the signature; kUndefined where that cannot tell.
  ElementType output_type(int index) const;

  // For classifiers.

  Arena& scratch() const { return scratch_; }
  bool has_input(int index) const;
  bool has_output(int index) const;
  Known input(int index) const;

  // Whether two inputs are stored alike, or the type of one is unknown.
  bool may_be_alike(int first, int second) const;

  // Whether an input is a constant whose bytes are all this one.
  bool is_all(int index, uint8_t byte) const;

  // Whether it is a constant that is one zero, or another. Neither if it is no constant.
  bool is_zero(int index) const { return input(index).count == 1 && is_all(index, 0); }
  bool is_nonzero(int index) const { return input(index).constant != nullptr && !is_zero(index); }

  // Refuses `what` if `number` is above `most`, and has a doubt if it is negative, for unknown.
  void limit(int64_t number, int64_t most, const char* what);

  void needs_revision(int number, std::string_view what);

  const model::Node& node;
  const model::Attributes attributes;
  FeatureSet features;
  int revision = 0;
  std::string_view novelty;     // What needs that revision.
  const char* doubt = nullptr;  // What would be refused, if the file neither shows nor excludes it.

 private:
  void check_places(std::span<const model::ValueId> ids, std::string_view terms, const char* kind);
  void check_attribute(const model::Attribute& attribute);
  ElementType type_by(std::string_view rule) const;

  std::string_view inputs_, outputs_, understood_;
  FunctionRef<Known(model::ValueId)> known_;
  Arena& scratch_;
};

}  // namespace opkiln
