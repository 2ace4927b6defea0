// A selection as the catalog holds it.
#include <absl/strings/escaping.h>

#include "server/base/error.h"
#include "server/libraries/selection.h"
#include "storage/selection.pb.h"

namespace opkiln {
namespace {

using storage::StoredSelection;

void expect(bool is_sound) {
  if (!is_sound) throw Error(Error::Kind::kInternal, "a stored selection is damaged");
}

void store(const KernelChoice& choice, StoredSelection::Kernel& kernel) {
  kernel.set_first_version(choice.first_version);
  kernel.set_last_version(choice.last_version);
  kernel.set_features(choice.features.bits);
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    StoredSelection::Argument& argument = *kernel.add_arguments();
    argument.set_index(choice.arguments[i].index);
    argument.set_is_output(choice.arguments[i].is_output);
    argument.set_types(choice.types[i].bits);
    argument.set_served_types(choice.served[i].bits);
  }
  for (const Combination& combination : choice.combinations) {
    StoredSelection::Combination& stored = *kernel.add_combinations();
    for (const ElementType type : combination) stored.add_types(static_cast<uint32_t>(type));
  }
}

KernelChoice load(const StoredSelection::Kernel& kernel) {
  KernelChoice choice{.features = FeatureSet::from_bits(kernel.features()),
                      .first_version = static_cast<int>(kernel.first_version()),
                      .last_version = static_cast<int>(kernel.last_version())};
  expect(kernel.arguments_size() == kMaxTypeArguments);
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    const StoredSelection::Argument& argument = kernel.arguments(i);
    choice.arguments[i] = {static_cast<int8_t>(argument.index()), argument.is_output()};
    choice.types[i] = TypeSet::from_bits(argument.types());
    choice.served[i] = TypeSet::from_bits(argument.served_types());
  }
  for (const StoredSelection::Combination& stored : kernel.combinations()) {
    expect(stored.types_size() == kMaxTypeArguments);
    choice.combinations.insert(
        {element_type(stored.types(0)), element_type(stored.types(1)), element_type(stored.types(2))});
  }
  return choice;
}

}  // namespace

std::string serialize(const Selection& selection) {
  StoredSelection stored;
  stored.set_reads_onnx(selection.reads_onnx);
  stored.set_reads_ort(selection.reads_ort);
  stored.set_has_custom_operators(selection.has_custom_operators);
  stored.set_revision(selection.revision);
  stored.set_omitted_extras(selection.omitted.bits);
  for (const auto& [id, choice] : selection.kernels) {
    StoredSelection::Kernel& kernel = *stored.add_kernels();
    kernel.set_id(id);
    store(choice, kernel);
  }
  return absl::Base64Escape(stored.SerializeAsString());
}

Selection parse_selection(std::string_view text) {
  std::string bytes;
  StoredSelection stored;
  expect(absl::Base64Unescape(std::string(text), &bytes) && stored.ParseFromString(bytes));
  Selection selection = {.reads_onnx = stored.reads_onnx(),
                         .reads_ort = stored.reads_ort(),
                         .revision = static_cast<int>(stored.revision()),
                         .omitted = ExtraSet::from_bits(stored.omitted_extras()),
                         .has_custom_operators = stored.has_custom_operators()};
  for (const StoredSelection::Kernel& kernel : stored.kernels())
    selection.kernels[kernel.id()] = load(kernel);
  return selection;
}

}  // namespace opkiln
