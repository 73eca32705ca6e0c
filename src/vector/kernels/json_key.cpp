#include "vector/kernels/json_key.h"

#include <array>
#include <utility>

#include "vector/kernels/representatives.h"

namespace columnar {
namespace {

class StoredKey final : public JsonKey {
 public:
  explicit StoredKey(InputId input) : input_(input) {}

  const JsonValues& Read(Batch& batch, Rows /*rows*/) override { return batch.ReadJson(input_); }
  std::optional<Zone> ZoneOf(ZoneSource& source) override { return source.ZoneOf(input_); }

 private:
  InputId input_;
};

class ExtractedKey final : public JsonKey {
 public:
  ExtractedKey(ExpressionPtr documents, std::vector<std::string> path)
      : documents_(std::move(documents)), path_(std::move(path)) {}

  const JsonValues& Read(Batch& batch, Rows rows) override {
    // Other rows need not hold valid documents.
    const Column& documents = documents_->Evaluate(batch, rows);
    chosen_.Reset(documents.kind);
    for (const uint16_t row : representatives_.Choose(std::array{&documents}, rows, batch.rows())) {
      chosen_.AppendFrom(documents, row);
    }
    ExtractJsonPath(chosen_, path_, values_);
    representatives_.Spread(values_.column);
    return values_;
  }

 private:
  ExpressionPtr documents_;
  std::vector<std::string> path_;
  Representatives representatives_;
  Column chosen_;
  JsonValues values_;
};

}  // namespace

std::unique_ptr<JsonKey> MakeStoredKey(InputId input) { return std::make_unique<StoredKey>(input); }

std::unique_ptr<JsonKey> MakeExtractedKey(ExpressionPtr documents, std::vector<std::string> path) {
  return std::make_unique<ExtractedKey>(std::move(documents), std::move(path));
}

}  // namespace columnar
