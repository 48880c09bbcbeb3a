// Splits nodes, and has their children searched in turn.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "grow/node_search.h"

namespace hornbeam {

class Expander {
 public:
  // `workspaces` starts with the calling thread's.
  Expander(TreeContext& context, std::span<Workspace* const> workspaces)
      : context_(context), workspaces_(workspaces), search_(context, workspaces) {}

  Node& make_root(RowSet rows, Random random);
  // Gives each node the children of its split, and appends those that can be split in turn.
  // `last` says that none of the children will be.
  void expand(std::span<Node* const> batch, bool last, std::vector<Node*>& splittable);
  void expand_subtree(Node& top);
  // Roughly, in nanoseconds.
  double expansion_time(const Node& node) const;

 private:
  void make_children(Node& parent);
  void bound_children(Node& parent) const;
  void partition(Node& parent, Workspace& workspace, uint8_t* open) const;
  bool rows_can_split(const Node& node, Workspace& workspace) const;
  void release_unneeded(Node& node) const;

  TreeContext& context_;
  std::span<Workspace* const> workspaces_;
  NodeSearch search_;
  std::vector<uint8_t> open_;
  std::vector<Node*> stack_;
};

}  // namespace hornbeam
