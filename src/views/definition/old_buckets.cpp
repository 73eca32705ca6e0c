#include "views/definition/old_buckets.h"

#include "functions/bucket.h"
#include "pg/function_catalog.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"

namespace columnar::views {
namespace {

bool CallsRevisedBucket(Node* node, void* context) {
  if (node == nullptr) return false;
  if (IsA(node, Query)) return WalkQuery(castNode(Query, node), CallsRevisedBucket, context, 0);
  if (IsA(node, FuncExpr) && castNode(FuncExpr, node)->funcid >= FirstUnpinnedObjectId &&
      pg::CSymbolOf(castNode(FuncExpr, node)->funcid) == "columnar_time_bucket_in_zone") {
    Bucket bucket;
    if (!RecognizeBucket(AsExpr(node), &bucket) || DiffersFromVersion1(bucket)) return true;
  }
  return WalkExpression(node, CallsRevisedBucket, context);
}

}  // namespace

bool MayHaveOldBuckets(const ContinuousView& view) {
  if (view.options.format != 1 || view.inserts_only) return false;
  if (CallsRevisedBucket(AsNode(view.query), nullptr)) return true;
  const ContinuousView* inner = view.sources.driver_is_view ? InnerView(view) : nullptr;
  return inner != nullptr && MayHaveOldBuckets(*inner);
}

}  // namespace columnar::views
