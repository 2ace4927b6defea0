#include <bit>

#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kMsMurmurHash3{
    .id = "MsMurmurHash3",
    .signature = "X -> Y:any",
    .attributes = {"positive:flag seed:int"},
    .arguments = {any_input(0, kIndexes | kUint32 | kUint64 | kFloat | kDouble | kString)}};

// Austin Appleby's MurmurHash3, in its 32-bit form.
uint32_t murmur(std::string_view bytes, uint32_t hash) {
  for (size_t at = 0; at < bytes.size(); at += 4) {
    const bool is_whole = at + 4 <= bytes.size();
    uint32_t word = 0;
    std::memcpy(&word, bytes.data() + at, is_whole ? 4 : bytes.size() - at);
    hash ^= std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593;
    if (is_whole) hash = std::rotl(hash, 13) * 5 + 0xe6546b64;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

void murmur_hash(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const Tensor& y =
      context.outputs.make(0, context.attributes.flag("positive", true) ? kUint32 : kInt32, x.shape);
  context.steps.run([x, to = y.as<uint32_t>(),
                     seed = static_cast<uint32_t>(context.attributes.get<int64_t>("seed", 0))](Step step) {
    const Contents keys(step, x);
    const int size = stored_size(x.type);
    for (int64_t i = x.count(); i-- > 0;) {
      step.open(to)[i] = murmur(x.type == kString ? keys.as<std::string_view>()[i]
                                                  : std::string_view(keys.as<char>() + i * size, size),
                                seed);
    }
  });
}

}  // namespace

OPKILN_KERNEL(MsMurmurHash3, murmur_hash);

}  // namespace opkiln
