#include "executor/engine/collators.h"

#include <clocale>
#include <cstring>

#include "base/byte_reader.h"
#include "executor/expression_shapes.h"
#include "pg/collations.h"
#include "pg/memory.h"

namespace columnar {
namespace {

class LocaleCollator final : public Collator {
 public:
  explicit LocaleCollator(locale_t locale) : locale_(locale) {}

  int Compare(std::string_view left, std::string_view right) const override {
    if (left == right) return 0;
    thread_local std::string terminated[2];
    const int order =
        strcoll_l((terminated[0] = left).c_str(), (terminated[1] = right).c_str(), locale_);
    return order != 0 ? order : left.compare(right);
  }
  bool needs_host() const override { return false; }

 private:
  locale_t locale_;
};

class OperatorCollator final : public Collator {
 public:
  OperatorCollator(Oid type, Oid sort_operator, Oid collation) : type_(ColumnTypeOf(type)) {
    pg::Call([&] {
      support_.ssup_cxt = CurrentMemoryContext;
      support_.ssup_collation = collation;
      PrepareSortSupportFromOrderingOp(sort_operator, &support_);
      scratch_ = AllocSetContextCreate(CurrentMemoryContext, "columnar comparison",
                                       ALLOCSET_DEFAULT_SIZES);
    });
  }

  int Compare(std::string_view left, std::string_view right) const override {
    COLUMNAR_ASSERT(IsHostThread());
    const pg::ContextScope scope(scratch_);
    return pg::Call([&] {
      MemoryContextReset(scratch_);
      return support_.comparator(DatumOf(left), DatumOf(right), &support_);
    });
  }
  bool needs_host() const override { return true; }

 private:
  Datum DatumOf(std::string_view bytes) const {
    if (IsBytes(type_.kind)) return BytesToDatum(bytes, type_);
    if (type_.kind != ValueKind::kFloat32) return LoadUnaligned<Datum>(bytes.data());
    return Float4GetDatum(static_cast<float>(LoadUnaligned<double>(bytes.data())));
  }

  ColumnType type_;
  mutable SortSupportData support_{};
  MemoryContext scratch_ = nullptr;
};

}  // namespace

std::shared_ptr<const Collator> MakeLocaleCollator(Oid collation) {
  const locale_t locale = pg::Call([&] { return pg::LibraryLocaleOf(collation); });
  return locale != nullptr ? std::make_shared<LocaleCollator>(locale) : nullptr;
}

std::shared_ptr<const Collator> MakeOperatorCollator(Oid type, Oid sort_operator, Oid collation) {
  return std::make_shared<OperatorCollator>(type, sort_operator, collation);
}

}  // namespace columnar
