#include "infer/crown.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "simd/dispatch.h"

namespace hornbeam {
namespace {

using Kind = CrownLevel::Kind;

constexpr size_t kWidestLookup = 128;  // a lookup may read this far past a table's start
constexpr size_t kTablesPerLevel = 7;  // the two that are twice as long count twice
constexpr uint32_t kUsualStepsBelow = 2;

size_t table_size(size_t n_splits) { return std::max(kNarrowestTable, std::bit_ceil(n_splits)); }

class CrownBuilder {
 public:
  CrownBuilder(const PackedForest& packed, std::span<const uint8_t> chosen,
               const ByteColumns& bytes, size_t tree)
      : packed_(packed),
        forest_(packed.forest),
        chosen_(chosen),
        bytes_(bytes),
        tree_(tree),
        root_(static_cast<uint32_t>(forest_.tree_offsets[tree])),
        places_(static_cast<size_t>(forest_.tree_offsets[tree + 1]) - root_) {}

  Crown build() && {
    list_nodes();
    number_exits();
    number_splits();
    write_levels();
    write_values();
    if (forest_.leaf_size == 1) write_planes();
    return std::move(crown_);
  }

 private:
  struct Split {
    uint32_t node;
    ByteSplit test;
  };
  struct Run {
    size_t first;
    size_t size;
    Kind kind;
  };

  ByteSplit set_test(uint32_t node, uint32_t slot) {
    auto set = std::ranges::find_if(
        crown_.sets, [&](const SetColumn& own) { return own.slot == slot && own.n_splits < 8; });
    if (set == crown_.sets.end()) {
      const size_t size = round_up(packed_.columns.n_code_keys(slot), 2 * kWidestLookup);
      set = crown_.sets.insert(set, {slot, 0, std::vector<uint8_t>(size)});
    }
    const auto bit = static_cast<uint8_t>(1 << set->n_splits++);
    if ((forest_.flags[node] & kMissingLeft) == 0) set->table[kMissingCodeKey] |= bit;
    for (const int32_t code : forest_.codes_going_right(node)) {
      set->table[kFirstCodeKey + static_cast<size_t>(code)] |= bit;
    }
    return {static_cast<uint32_t>(bytes_.size() + (set - crown_.sets.begin())), 0, bit, 0};
  }

  void reach(uint32_t node) {
    const uint32_t slot = packed_.walker.node(node).slot;
    if (chosen_[node] == 0) {
      (forest_.is_leaf(node) ? crown_.exit_nodes : open_exits_).push_back(node);
    } else if (packed_.columns.is_categorical(slot)) {
      splits_.push_back({node, set_test(node, slot)});
    } else {
      splits_.push_back({node, bytes_.number_test(packed_, node)});
    }
  }

  // Breadth first, which puts the children of a full level in the order that it needs.
  void list_nodes() {
    reach(root_);
    for (size_t first = 0; first < splits_.size();) {
      const size_t end = splits_.size();
      for (size_t i = first; i < end; ++i) {
        const uint32_t left = packed_.walker.node(splits_[i].node).left;
        reach(left);
        reach(left + 1);
      }
      depths_.push_back({first, end - first, Kind::full});
      first = end;
    }
    crown_.has_pages =
        !depths_.empty() && (!open_exits_.empty() || crown_.exit_nodes.size() > kExitsPerPage);

    // A level is full if no row has left, and its children are the next level or all the exits.
    bool full = true;
    for (size_t depth = 0; depth < depths_.size(); ++depth) {
      const size_t n_children = 2 * depths_[depth].size;
      const bool last = depth + 1 == depths_.size();
      full &= last ? !crown_.has_pages
                   : depths_[depth + 1].size == n_children && n_children <= kSplitsPerPage;
      if (!full) depths_[depth].kind = crown_.has_pages ? Kind::page : Kind::partial;
    }
  }

  void number_exits() {
    std::vector<uint32_t>& exits = crown_.exit_nodes;
    if (!open_exits_.empty()) {
      crown_.first_open_page = static_cast<uint8_t>(divide_up(exits.size(), kExitsPerPage));
      const uint32_t depth = packed_.walker.depth(tree_);
      crown_.steps_below = depths_.empty() ? depth : std::min(depth - 1, kUsualStepsBelow);
    }
    const size_t first_open = crown_.first_open_page * kExitsPerPage;
    for (size_t i = 0; i < exits.size(); ++i) place(exits[i]) = crown_.has_pages ? i : 255 - i;
    for (size_t i = 0; i < open_exits_.size(); ++i) place(open_exits_[i]) = first_open + i;
    if (!open_exits_.empty()) exits.resize(first_open, root_);
    exits.insert(exits.end(), open_exits_.begin(), open_exits_.end());
  }

  void number_splits() {
    size_t page = kMostPages;
    for (const auto [first, size, kind] : depths_) {
      if (size > kSplitsPerPage) {  // each page then has fewer columns to blend
        std::ranges::sort(std::span(splits_).subspan(first, size), {},
                          [](const Split& split) { return split.test.column; });
      }
      for (size_t done = 0; done < size; done += kSplitsPerPage) {
        page -= static_cast<size_t>(kind == Kind::page);
        runs_.push_back({first + done, std::min(kSplitsPerPage, size - done), kind});
        for (size_t i = 0; i < runs_.back().size; ++i) {
          place(splits_[first + done + i].node) = (page * 256) + i;
        }
      }
    }
  }

  void write_levels() {
    size_t room = 0;
    for (const Run& run : runs_) room += table_size(run.size);
    crown_.tables.resize((kTablesPerLevel * room) + kWidestLookup);
    crown_.columns.resize(room);
    size_t used = 0;
    for (const Run& run : runs_) {
      write_level(run, &crown_.tables[kTablesPerLevel * used], &crown_.columns[used]);
      used += table_size(run.size);
    }
  }

  void write_level(const Run& run, uint8_t* tables, uint32_t* columns) {
    const size_t size = table_size(run.size);
    size_t n_columns = 0;
    bool has_masks = false;
    for (size_t i = 0; i < run.size; ++i) {
      const auto [node, test] = splits_[run.first + i];
      const size_t position = std::find(columns, columns + n_columns, test.column) - columns;
      if (position == n_columns) columns[n_columns++] = test.column;
      has_masks |= test.mask != 255;
      tables[i] = static_cast<uint8_t>((2 * position) + test.shift);
      tables[size + i] = test.mask;
      tables[(2 * size) + i] = test.threshold;
      for (const uint32_t side : {0, 1}) {
        const uint16_t next = place(packed_.walker.node(node).left + side);
        tables[(3 * size) + (2 * i) + side] = next % 256;
        tables[(5 * size) + (2 * i) + side] = next / 256;
      }
    }
    std::fill(columns + n_columns, columns + size, columns[0]);
    crown_.levels.push_back(
        {tables, columns, run.kind, static_cast<uint8_t>(size), static_cast<uint8_t>(run.size),
         static_cast<uint8_t>(divide_up(n_columns, kColumnsPerGroup)), has_masks});
  }

  void write_values() {
    crown_.exit_values.reserve(crown_.exit_nodes.size() * forest_.leaf_size);
    for (const uint32_t node : crown_.exit_nodes) {
      for (const double value :
           forest_.value.subspan(node * forest_.leaf_size, forest_.leaf_size)) {
        crown_.exit_values.push_back(forest_.is_leaf(node) ? forest_.tree_weight[tree_] * value
                                                           : -0.0);
      }
    }
  }

  void write_planes() {
    const size_t size = std::max<size_t>(16, std::bit_ceil(crown_.exit_nodes.size()));
    if (crown_.has_pages || size > kernels<CrownKernels>().most_planar_exits) return;
    crown_.plane_size = size;
    crown_.planes.resize((8 * size) + kWidestLookup);
    for (size_t exit = 0; exit < crown_.exit_values.size(); ++exit) {
      const auto bits = std::bit_cast<uint64_t>(crown_.exit_values[exit]);
      for (size_t b = 0; b < 8; ++b) crown_.planes[(b * size) + exit] = bits >> (8 * b);
    }
  }

  uint16_t& place(uint32_t node) { return places_[node - root_]; }

  const PackedForest& packed_;
  const ForestView& forest_;
  std::span<const uint8_t> chosen_;
  const ByteColumns& bytes_;
  size_t tree_;
  uint32_t root_;
  std::vector<uint16_t> places_;  // 256 * page + state, of a row that has reached the node
  std::vector<Split> splits_;
  std::vector<uint32_t> open_exits_;
  std::vector<Run> depths_;
  std::vector<Run> runs_;  // the same, cut into pages
  Crown crown_;
};

}  // namespace

Crown build_crown(const PackedForest& packed, std::span<const uint8_t> chosen,
                  const ByteColumns& bytes, size_t tree) {
  return CrownBuilder(packed, chosen, bytes, tree).build();
}

}  // namespace hornbeam
