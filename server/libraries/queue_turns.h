#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <tuple>

namespace opkiln {

// Items that wait, in a line for each party. The next one is that of the party with the fewest under way, and
// among those of the one that was served longest ago. An item can stand in several lines, and is served once.
template <class Item>
class Turns {
 public:
  size_t size() const { return waiting_.size(); }
  bool contains(const Item& item) const { return waiting_.contains(item); }

  size_t size_of(const std::string& party) const {
    const auto line = lines_.find(party);
    return line == lines_.end() ? 0 : line->second.items.size();
  }

  void add(const std::string& party, const Item& item) {
    // A newcomer goes before the party that was served last, and after all who have waited longer.
    std::deque<Item>& items =
        lines_.try_emplace(party, Line{.last_turn = {turns_, ++arrivals_}}).first->second.items;
    if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
    waiting_.insert(item);
  }

  // False if it was not waiting.
  bool remove(const Item& item) {
    for (auto& [party, line] : lines_) std::erase(line.items, item);
    forget_the_idle();
    return waiting_.erase(item) != 0;
  }

  // One must be waiting. It counts as under way until `end`.
  Item take() {
    const auto rank = [](const auto& entry) {
      const Line& line = entry.second;
      return std::tuple(line.items.empty(), line.under_way.size(), line.last_turn);
    };
    Line& line = std::ranges::min_element(lines_, {}, rank)->second;
    Item item = line.items.front();
    line.under_way.insert(item);
    line.last_turn = {++turns_, UINT64_MAX};
    remove(item);
    return item;
  }

  void end(const Item& item) {
    for (auto& [party, line] : lines_) line.under_way.erase(item);
    forget_the_idle();
  }

 private:
  struct Line {
    std::deque<Item> items;
    std::set<Item> under_way;
    std::pair<uint64_t, uint64_t> last_turn;
  };

  void forget_the_idle() {
    std::erase_if(lines_, [](const auto& entry) {
      return entry.second.items.empty() && entry.second.under_way.empty();
    });
  }

  std::map<std::string, Line> lines_;
  std::set<Item> waiting_;
  uint64_t turns_ = 0, arrivals_ = 0;
};

}  // namespace opkiln
