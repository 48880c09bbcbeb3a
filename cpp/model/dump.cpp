#include "model/dump.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <limits>
#include <string_view>
#include <utility>

namespace hornbeam {
namespace {

class TreeDumper {
 public:
  TreeDumper(const ForestView& forest, size_t tree, const DumpOptions& options)
      : forest_(forest), options_(options), root_(static_cast<size_t>(forest.tree_offsets[tree])) {}

  std::string dump() && {
    if (is(DumpFormat::dot)) put("digraph {\n    graph [ ", options_.graph_style, " ]\n");
    // A stack, since a tree may be deeper than recursion allows.
    std::vector<std::pair<int32_t, size_t>> pending = {{0, 0}};
    while (!pending.empty()) {
      const auto [id, depth] = pending.back();
      pending.pop_back();
      const size_t node = root_ + static_cast<size_t>(id);
      if (is(DumpFormat::text)) put_text(node, id, depth);
      if (is(DumpFormat::json)) put_json(node, id, depth);
      if (is(DumpFormat::dot)) put_dot(node, id);
      if (!forest_.is_leaf(node)) {
        pending.emplace_back(forest_.left[node] + 1, depth + 1);
        pending.emplace_back(forest_.left[node], depth + 1);
      } else if (is(DumpFormat::json)) {
        close_json(depth, pending.empty() ? 0 : pending.back().second);
      }
    }
    if (is(DumpFormat::dot)) put("}");
    return std::move(out_);
  }

 private:
  // "Yes" is the child that a row takes when the printed condition holds.
  struct Split {
    const DumpedColumn& column;
    bool is_indicator;
    int32_t yes;
    int32_t no;
    int32_t missing;
  };

  bool is(DumpFormat format) const { return options_.format == format; }
  bool is_categorical(size_t node) const { return (forest_.flags[node] & kCategorical) != 0; }

  Split split_at(size_t node) const {
    const DumpedColumn& column = options_.columns.at(forest_.feature[node]);
    const bool is_indicator = column.type == "i" && !is_categorical(node);
    const int32_t left = forest_.left[node];
    const int32_t yes_is_right = is_indicator || is_categorical(node) ? 1 : 0;
    const int32_t missing_is_right = (forest_.flags[node] & kMissingLeft) == 0 ? 1 : 0;
    return {column, is_indicator, left + yes_is_right, left + 1 - yes_is_right,
            left + missing_is_right};
  }

  void put_text(size_t node, int32_t id, size_t depth) {
    out_.append(depth, '\t');
    if (forest_.is_leaf(node)) {
      put(id, ":leaf=");
      put_leaf(node);
    } else {
      const Split split = split_at(node);
      put(id, ":[");
      put_condition(node, split);
      put("] yes=", split.yes, ",no=", split.no);
      if (!split.is_indicator) put(",missing=", split.missing);
    }
    put_stats(node, ",gain=", ",cover=");
    put("\n");
  }

  void put_json(size_t node, int32_t id, size_t depth) {
    out_.append(2 * (depth + 1), ' ');
    put(R"({ "nodeid": )", id);
    if (forest_.is_leaf(node)) {
      put(R"(, "leaf": )");
      put_leaf(node);
    } else {
      const Split split = split_at(node);
      put(R"(, "depth": )", depth, R"(, "split": ")", split.column.name, "\"");
      if (is_categorical(node)) {
        put(R"(, "split_condition": [)");
        put_categories(node, split.column, ", ");
        put("]");
      } else if (!split.is_indicator) {
        put(R"(, "split_condition": )", threshold_of(node, split.column));
      }
      put(R"(, "yes": )", split.yes, R"(, "no": )", split.no);
      if (!split.is_indicator) put(R"(, "missing": )", split.missing);
    }
    if (options_.with_stats || !forest_.is_leaf(node)) put(" ");
    put_stats(node, R"(, "gain": )", R"(, "cover": )");
    put(forest_.is_leaf(node) ? " }" : ", \"children\": [\n");
  }

  // After a leaf, closes the splits that the next node is not under.
  void close_json(size_t depth, size_t next_depth) {
    for (; depth > next_depth; --depth) put("\n", std::string(2 * depth, ' '), "]}");
    if (next_depth > 0) put(", \n");
  }

  void put_dot(size_t node, int32_t id) {
    put("    ", id, " [ label=\"");
    if (forest_.is_leaf(node)) {
      put("leaf=");
      put_leaf(node);
      put_stats(node, "", "\\ncover=");
      put("\" ", options_.leaf_style, " ]\n");
      return;
    }
    const Split split = split_at(node);
    put_condition(node, split);
    put_stats(node, "\\ngain=", "\\ncover=");
    put("\" ", options_.split_style, " ]\n");
    for (const int32_t child : {forest_.left[node], forest_.left[node] + 1}) {
      const bool yes = child == split.yes;
      put("    ", id, " -> ", child, " [label=\"", yes ? "yes" : "no",
          child == split.missing ? ", missing" : "", "\" ",
          yes ? options_.yes_style : options_.no_style, "]\n");
    }
  }

  double threshold_of(size_t node, const DumpedColumn& column) const {
    return column.type == "int" ? std::ceil(forest_.threshold[node]) + 0.0
                                : forest_.threshold[node];
  }

  void put_condition(size_t node, const Split& split) {
    put(split.column.name);
    if (is_categorical(node)) {
      put(":{");
      put_categories(node, split.column, ",");
      put("}");
    } else if (!split.is_indicator) {
      put("<", threshold_of(node, split.column));
    }
  }

  void put_categories(size_t node, const DumpedColumn& column, std::string_view separator) {
    std::string_view before;
    for (const int32_t code : forest_.codes_going_right(node)) {
      put(std::exchange(before, separator));
      if (static_cast<size_t>(code) < column.categories.size()) {
        put(column.categories[static_cast<size_t>(code)]);
      } else {
        put(code);
      }
    }
  }

  void put_leaf(size_t node) {
    const size_t size = forest_.leaf_size;
    if (size > 1) put("[");
    for (size_t i = 0; i < size; ++i) put(i > 0 ? ", " : "", forest_.value[node * size + i]);
    if (size > 1) put("]");
  }

  void put_stats(size_t node, std::string_view before_gain, std::string_view before_cover) {
    if (!options_.with_stats) return;
    if (!forest_.is_leaf(node)) put(before_gain, forest_.gain[node]);
    put(before_cover, forest_.cover[node]);
  }

  template <class... Parts>
  void put(const Parts&... parts) {
    (append(parts), ...);
  }

  void append(std::string_view text) { out_ += text; }
  void append(std::integral auto number) { append_number(number); }

  void append(double number) {
    if (is(DumpFormat::json)) {
      // JSON has no word for infinity or NaN.
      constexpr double kLargest = std::numeric_limits<double>::max();
      number = std::isnan(number) ? 0 : std::clamp(number, -kLargest, kLargest);
    }
    const bool is_float32 = std::abs(number) <= std::numeric_limits<float>::max() &&
                            static_cast<float>(number) == number;
    if (is_float32) {
      append_number(number, std::chars_format::general, 9);
    } else {
      append_number(number);
    }
  }

  template <class... Arguments>
  void append_number(Arguments... arguments) {
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), arguments...).ptr;
    out_.append(digits.data(), static_cast<size_t>(end - digits.data()));
  }

  const ForestView& forest_;
  const DumpOptions& options_;
  size_t root_;
  std::string out_;
};

}  // namespace

std::string dump_tree(const ForestView& forest, size_t tree, const DumpOptions& options) {
  return TreeDumper(forest, tree, options).dump();
}

}  // namespace hornbeam
