// Trees as text, in the layouts of XGBoost's get_dump.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/forest.h"

namespace hornbeam {

enum class DumpFormat : uint8_t { text, json, dot };

// All text is already escaped for the format.
struct DumpedColumn {
  std::string name;
  std::string type;                     // XGBoost's: "i" is an indicator, "int" is whole numbers
  std::vector<std::string> categories;  // shown in place of the codes that they cover
};

struct DumpOptions {
  DumpFormat format = DumpFormat::text;
  bool with_stats = false;
  std::unordered_map<int32_t, DumpedColumn> columns;  // each one that a split uses

  // For DOT: lists of attributes, such as `shape="box"`.
  std::string graph_style;
  std::string split_style;
  std::string leaf_style;
  std::string yes_style;
  std::string no_style;
};

// The forest must be valid. A number that float32 holds exactly is printed with nine digits, as
// XGBoost does; any other with as many as it needs.
std::string dump_tree(const ForestView& forest, size_t tree, const DumpOptions& options);

}  // namespace hornbeam
