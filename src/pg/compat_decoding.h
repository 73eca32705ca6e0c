#pragma once

// Differences between versions in logical decoding. None of this is guarded.

#include <cstring>
#include <string_view>

#include "pg/compat_storage.h"

// clang-format off
extern "C" {
#include <access/xlog_internal.h>
#include <replication/decode.h>
#include <replication/snapbuild.h>
}
// clang-format on

namespace columnar::pg {

inline Oid DatabaseOf(const FileLocator& file) {
#if PG_VERSION_NUM >= 160000
  return file.dbOid;
#else
  return file.dbNode;
#endif
}

inline ReorderBufferChange* NewChange(ReorderBuffer* buffer, const FileLocator& file) {
#if PG_VERSION_NUM >= 180000
  ReorderBufferChange* change = ReorderBufferAllocChange(buffer);
#else
  ReorderBufferChange* change = ReorderBufferGetChange(buffer);
#endif
#if PG_VERSION_NUM >= 160000
  change->data.tp.rlocator = file;
#else
  change->data.tp.relnode = file;
#endif
  return change;
}

// `bytes` are a heap tuple with its header.
inline auto* NewChangeTuple(ReorderBuffer* buffer, std::string_view bytes) {
  const Size size = bytes.size() - SizeofHeapTupleHeader;
#if PG_VERSION_NUM >= 180000
  HeapTuple made = ReorderBufferAllocTupleBuf(buffer, size);
  HeapTuple tuple = made;
#elif PG_VERSION_NUM >= 170000
  HeapTuple made = ReorderBufferGetTupleBuf(buffer, size);
  HeapTuple tuple = made;
#else
  ReorderBufferTupleBuf* made = ReorderBufferGetTupleBuf(buffer, size);
  HeapTuple tuple = &made->tuple;
#endif
  tuple->t_len = bytes.size();
  ItemPointerSetInvalid(&tuple->t_self);
  tuple->t_tableOid = InvalidOid;
  std::memcpy(tuple->t_data, bytes.data(), bytes.size());
  return made;
}

}  // namespace columnar::pg
