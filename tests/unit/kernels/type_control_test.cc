#include "selection/type_control.h"

#include <gmock/gmock.h>

#include <random>
#include <string>

#include "types/dispatch.h"

namespace opkiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Rule::Kind;

constexpr Declaration kPair{
    .id = "Pair",
    .arguments = {input(0, kFloats).since(12, kIntegers).always(kIndexes), output(0, kNumbers)},
    .combined = true,
    .features = Feature::kNearest | Feature::kLinear};

constexpr Rule kKeep = {.kind = Kind::kKeep, .id = "Pair"};
constexpr Rule allow(int argument, TypeSet types) { return {Kind::kAllowTypes, "Pair", argument, types}; }

constexpr Rule allow_pair(ElementType a, ElementType b) {
  return {.kind = Kind::kAllowCombination, .id = "Pair", .combination = {a, b}};
}

TypeSet enabled_by(std::initializer_list<Rule> rules, int argument = 0) {
  return enabled_types(kPair, argument, rules);
}

TEST(TypeSet, ListsItsMembersInOrder) {
  std::vector<ElementType> members;
  for (ElementType type : kDouble | kFloat | kInt2) members.push_back(type);
  EXPECT_THAT(members, ElementsAre(kFloat, kDouble, kInt2));
}

TEST(TypeSet, EveryTypeIsFoundByItsName) {
  for (ElementType type : kAllTypes) EXPECT_EQ(element_type_named(name_of(type)), type);
  EXPECT_EQ(element_type_named("float32"), kUndefined);
}

TEST(TypeControl, AnAbsentListDoesNotRestrict) { EXPECT_EQ(enabled_by({kKeep}), kNumbers); }

TEST(TypeControl, AKernelThatIsNotKeptHasNotEvenItsRequiredTypes) {
  EXPECT_EQ(enabled_by({allow(0, kFloat), {.kind = Kind::kKeep, .id = "Other"}}), TypeSet());
}

TEST(TypeControl, AListLimitsItsOwnArgumentOnly) {
  EXPECT_EQ(enabled_by({kKeep, allow(1, kInt8)}, 0), kNumbers);
  EXPECT_EQ(enabled_by({kKeep, allow(1, kInt8)}, 1), TypeSet(kInt8));
}

TEST(TypeControl, EachTypeFollowsTheFormula) {
  std::mt19937 random(1);
  for (int draw = 0; draw < 200; ++draw) {
    const TypeSet own = TypeSet::from_bits(random());
    const TypeSet enabled = enabled_by({kKeep, allow(0, own)});
    for (ElementType type : kAllTypes) {
      const bool allowed = kNumbers.contains(type) && own.contains(type);
      EXPECT_EQ(enabled.contains(type), type == kInt32 || type == kInt64 || allowed);
    }
  }
}

TEST(TypeControl, TypesDependOnTheOpset) {
  EXPECT_EQ(kPair.arguments[0].defaults_at(11), kFloats);
  EXPECT_EQ(kPair.arguments[0].defaults_at(12), kNumbers);
}

TEST(TypeControl, CombinationsReplaceTheCrossProduct) {
  const Rule rules[] = {kKeep, allow_pair(kFloat, kInt8), allow_pair(kDouble, kUint16),
                        allow_pair(kFloat, kUint8)};
  EXPECT_EQ(enabled_after(kPair, 1, {kFloat}, rules), kBytes);
  EXPECT_EQ(enabled_after(kPair, 1, {kInt32}, rules), TypeSet());
  EXPECT_EQ(enabled_after(kPair, 1, {kInt32}, std::span(rules).first(1)), kNumbers);
}

TEST(TypeControl, FeaturesAreSelectedLikeTypes) {
  const Rule rules[] = {
      kKeep, {.kind = Kind::kAllowFeatures, .id = "Pair", .features = Feature::kLinear | Feature::kCubic}};
  EXPECT_EQ(enabled_features(kPair, rules), FeatureSet(Feature::kLinear));
}

template <TypeSet kEnabled>
size_t size_by_dispatch(ElementType type) {
  return dispatch<kEnabled, size_t>(type, []<class T>() {
    static_assert(!std::is_same_v<T, double>, "an excluded type is instantiated");
    return sizeof(T);
  });
}

std::string failure_of(FunctionRef<void()> work) {
  Failure failure;
  return attempt(failure, work) ? "" : failure.message;
}

TEST(Dispatch, ReturnsTheVisitorsValueForTheStoredType) {
  constexpr TypeSet kEnabled = kInt16 | kFloat16 | kInt4;
  EXPECT_EQ(size_by_dispatch<kEnabled>(kInt16), 2);
  EXPECT_EQ(size_by_dispatch<kEnabled>(kFloat16), sizeof(float));
  EXPECT_EQ(size_by_dispatch<kEnabled>(kInt4), 1);
}

TEST(Dispatch, Nests) {
  const auto sizes = [](ElementType a, ElementType b) {
    return dispatch<kIndexes, size_t>(
        a, [&]<class A>() { return 10 * sizeof(A) + size_by_dispatch<kIntegers>(b); });
  };
  EXPECT_EQ(sizes(kInt64, kUint16), 82);
}

TEST(Dispatch, NamesAnExcludedTypeEvenIfItIsStoredLikeAnEnabledOne) {
  EXPECT_THAT(failure_of([] { size_by_dispatch<kFloat | kInt8>(kDouble); }), HasSubstr("type double"));
  EXPECT_THAT(failure_of([] { size_by_dispatch<kFloat | kInt8>(kFloat16); }), HasSubstr("type float16"));
}

TEST(Dispatch, CompilesOnAnEmptyList) {
  EXPECT_THAT(failure_of([] { size_by_dispatch<TypeSet{}>(kFloat); }), HasSubstr("type float"));
}

}  // namespace
}  // namespace opkiln
