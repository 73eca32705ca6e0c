#include "ingest/database/series_ids.h"

#include <algorithm>

#include "ingest/database/report.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

// The series that the cache does not know.
class UnknownSeries {
 public:
  UnknownSeries(Connection& connection, const std::string& schema)
      : connection_(connection), table_(schema + ".otel_series") {}

  void Add(const Samples& samples, size_t series) {
    list_.push_back({{samples.fingerprint(series)}, &samples, series});
  }

  // Sorted by fingerprint.
  std::vector<SeriesCache::Entry> Resolve() {
    std::ranges::sort(list_, {}, FingerprintOf);
    const auto is_same = [](auto& a, auto& b) { return FingerprintOf(a) == FingerprintOf(b); };
    list_.erase(std::unique(list_.begin(), list_.end(), is_same), list_.end());
    // The last step finds those that another transaction has inserted meanwhile.
    if (!list_.empty() && !Select() && !InsertWhatFits(list_) && !Select()) {
      throw DatabaseError("40001", "a series that was inserted into " + table_ + " is not there");
    }
    std::vector<SeriesCache::Entry> entries;
    entries.reserve(list_.size());
    for (const Unknown& unknown : list_) entries.push_back(unknown.entry);
    return entries;
  }

 private:
  struct Unknown {
    SeriesCache::Entry entry;
    const Samples* samples;
    size_t series;
  };

  static Fingerprint FingerprintOf(const Unknown& unknown) { return unknown.entry.fingerprint; }

  static std::string FingerprintsWithNoId(std::span<const Unknown> part) {
    ArrayText uuids;
    for (const Unknown& unknown : part) {
      if (unknown.entry.id != 0) continue;
      char bytes[16];
      StoreBigEndian(bytes, unknown.entry.fingerprint.high);
      StoreBigEndian(bytes + 8, unknown.entry.fingerprint.low);
      uuids.Add(Hex({bytes, sizeof bytes}));
    }
    return uuids.Closed();
  }

  // These return whether every series has an id now.
  bool Select() {
    return Take(connection_.Query(
        "SELECT s.fingerprint, s.id FROM unnest($1::uuid[]) AS wanted, LATERAL (SELECT * FROM " +
            table_ + " WHERE fingerprint = wanted LIMIT 1) AS s",
        {FingerprintsWithNoId(list_)}));
  }

  bool InsertWhatFits(std::span<Unknown> part) {
    try {
      connection_.Execute("SAVEPOINT series");
      const bool has_all = Insert(part);
      connection_.Execute("RELEASE series");
      return has_all;
    } catch (const DatabaseError& error) {
      if (!error.is_about_rows()) throw;
      connection_.Execute("ROLLBACK TO series; RELEASE series");
      if (part.size() == 1) {
        ReportRarely(table_ + " refused a series: " + error.what());
        if (part[0].entry.id == 0) part[0].entry.id = kRefusedSeries;
        return false;
      }
    }
    InsertWhatFits(part.first(part.size() / 2));
    return InsertWhatFits(part.subspan(part.size() / 2));
  }

  bool Insert(std::span<const Unknown> part) {
    ArrayText names, labels, types, units;
    for (const Unknown& unknown : part) {
      if (unknown.entry.id != 0) continue;
      const SeriesDescription series = unknown.samples->Describe(unknown.series);
      names.Add(series.name);
      labels.Add(series.labels);
      types.Add(series.type);
      units.Add(series.unit);
    }
    // One order for all writers rules out deadlocks, and gives a metric's series nearby ids.
    return Take(
        connection_.Query("INSERT INTO " + table_ + R"( (fingerprint, name, labels, type, unit)
        SELECT fingerprint, name, labels, nullif(type, ''), nullif(unit, '')
        FROM unnest($1::uuid[], $2::text[], $3::jsonb[], $4::text[], $5::text[])
             AS new (fingerprint, name, labels, type, unit)
        ORDER BY name COLLATE "C", fingerprint
        ON CONFLICT (fingerprint) DO NOTHING RETURNING fingerprint, id)",
                          {FingerprintsWithNoId(part), names.Closed(), labels.Closed(),
                           types.Closed(), units.Closed()}));
  }

  bool Take(const Result& found) {
    for (int row = 0; row < found.size(); ++row) {
      const char* bytes = found.Bytes(row, 0).data();
      const Fingerprint fingerprint{LoadBigEndian<uint64_t>(bytes),
                                    LoadBigEndian<uint64_t>(bytes + 8)};
      const auto unknown = std::ranges::lower_bound(list_, fingerprint, {}, FingerprintOf);
      if (unknown != list_.end() && FingerprintOf(*unknown) == fingerprint) {
        unknown->entry.id = found.BigInt(row, 1);
      }
    }
    return std::ranges::none_of(list_,
                                [](const Unknown& unknown) { return unknown.entry.id == 0; });
  }

  Connection& connection_;
  std::string table_;
  std::vector<Unknown> list_;
};

}  // namespace

SeriesIds::SeriesIds(Connection& connection, const std::string& schema, SeriesCache& cache,
                     std::span<const Samples* const> all_samples)
    : cache_(cache) {
  // The lock keeps us apart from whoever prunes the series. After a failover, some that we saw
  // committed may be gone, so the server's start is part of the version.
  const Result version = connection.Execute(
      "LOCK " + schema + ".otel_series IN ROW EXCLUSIVE MODE; SELECT concat((SELECT version FROM " +
      schema + ".otel_series_version), extract(epoch FROM pg_postmaster_start_time()))");
  version_ = version.Bytes(0, 0);

  UnknownSeries unknown(connection, schema);
  for (const Samples* samples : all_samples) {
    const std::vector<int64_t>& ids = ids_.emplace_back(cache.Find(version_, *samples));
    for (size_t series = 0; series < ids.size(); ++series) {
      if (ids[series] == 0) unknown.Add(*samples, series);
    }
  }
  learned_ = unknown.Resolve();
  for (size_t i = 0; i < ids_.size() && !learned_.empty(); ++i) {
    for (size_t series = 0; series < ids_[i].size(); ++series) {
      if (ids_[i][series] != 0) continue;
      ids_[i][series] = std::ranges::lower_bound(learned_, all_samples[i]->fingerprint(series), {},
                                                 &SeriesCache::Entry::fingerprint)
                            ->id;
    }
  }
  std::erase_if(learned_, [](const auto& entry) { return entry.id == kRefusedSeries; });
}

}  // namespace columnar::ingest
