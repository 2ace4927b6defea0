#include "tools/profile_report.h"

#include <algorithm>
#include <cstdio>

namespace opkiln {
namespace {

void print_table(const char* title, std::span<opkiln_node_time> rows, int runs) {
  std::sort(rows.begin(), rows.end(),
            [](const auto& a, const auto& b) { return a.nanoseconds > b.nanoseconds; });
  double total = 0;
  for (const opkiln_node_time& row : rows) total += static_cast<double>(row.nanoseconds);
  std::printf("%12s %7s  %s\n", "microseconds", "share", title);
  for (const opkiln_node_time& row : rows) {
    const auto time = static_cast<double>(row.nanoseconds);
    std::printf("%12.1f %6.1f%%  %s %s\n", time / runs / 1e3, 100 * time / total, row.op, row.name);
  }
  std::printf("%12.1f %7s  total\n\n", total / runs / 1e3, "");
}

}  // namespace

void print_profile(const opkiln_session* session, int runs, Arena& arena) {
  List<opkiln_node_time> nodes;
  List<opkiln_node_time> operators;
  opkiln_node_time node;
  for (size_t index = 0; opkiln_profile(session, index, &node) != 0; ++index) {
    if (node.nanoseconds == 0) continue;
    nodes.push(arena, node);
    opkiln_node_time* sum = std::find_if(operators.begin(), operators.end(), [&](const auto& seen) {
      return std::strcmp(seen.op, node.op) == 0;
    });
    if (sum == operators.end()) sum = &operators.push(arena, {"", node.op, 0});
    sum->nanoseconds += node.nanoseconds;
  }
  print_table("node", nodes.span(), runs);
  print_table("operator", operators.span(), runs);
}

}  // namespace opkiln
