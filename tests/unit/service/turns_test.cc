#include <gtest/gtest.h>

#include "server/libraries/queue_turns.h"

namespace opkiln {
namespace {

std::string serve_one_by_one(Turns<char>& turns) {
  std::string order;
  while (turns.size() > 0) turns.end(order.append(1, turns.take()).back());
  return order;
}

TEST(Turns, PartiesAlternateHoweverMuchOneHasQueued) {
  Turns<char> turns;
  for (const char item : {'a', 'b', 'c', 'd'}) turns.add("greedy", item);
  turns.end(turns.take());
  turns.add("second", '1');
  turns.add("second", '2');
  turns.add("third", 'X');
  EXPECT_EQ(serve_one_by_one(turns), "1Xb2cd");
}

TEST(Turns, APartyWithNothingUnderWayGoesFirst) {
  Turns<char> turns;
  for (const char item : {'a', 'b'}) turns.add("slow", item);
  for (const char item : {'1', '2'}) turns.add("quick", item);
  EXPECT_EQ(turns.take(), 'a');
  EXPECT_EQ(serve_one_by_one(turns), "12b");
}

TEST(Turns, ASharedItemIsServedOnceAtItsEarliestTurn) {
  Turns<char> turns;
  for (const char item : {'a', 'b', 'c', 'd'}) turns.add("greedy", item);
  turns.add("other", 'd');
  EXPECT_TRUE(turns.remove('b'));
  EXPECT_FALSE(turns.remove('b'));
  EXPECT_EQ(serve_one_by_one(turns), "adc");
}

}  // namespace
}  // namespace opkiln
