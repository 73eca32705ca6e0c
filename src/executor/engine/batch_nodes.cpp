#include "executor/engine/batch_nodes.h"

namespace columnar {
namespace {

std::vector<BatchNode> batch_nodes;

}  // namespace

void RegisterBatchNode(const BatchNode& node) { batch_nodes.push_back(node); }

const BatchNode* BatchNodeOf(const Plan* plan) {
  if (!IsA(plan, CustomScan)) return nullptr;
  const auto found = std::ranges::find(
      batch_nodes, reinterpret_cast<const CustomScan*>(plan)->methods, &BatchNode::methods);
  return found == batch_nodes.end() ? nullptr : &*found;
}

}  // namespace columnar
