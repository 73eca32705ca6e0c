#include "ingest/load/loader.h"

#include <cstdio>
#include <filesystem>
#include <list>

#include "ingest/database/report.h"
#include "ingest/load/file_load.h"
#include "ingest/load/interruption.h"
#include "ingest/load/pipe_load.h"

namespace columnar::ingest {
namespace {

constexpr int kPollMillis = 250;
// A line with no end is probably still being written.
constexpr std::chrono::seconds kWaitForLineEnd(2);
// A program writes to its renamed log until it is told to reopen it.
constexpr std::chrono::seconds kWaitAfterMove(60);

struct Followed {
  FileLoad load;
  Clock::time_point changed_at = Clock::now();
  bool is_due = true;
  bool has_successor = false;
};

class Loader {
 public:
  Loader(const ConnectionOptions& connection, const LoadOptions& options, const std::string& zone)
      : connection_(connection), options_(options), zone_(zone) {}

  bool Run(const std::vector<std::string>& paths) {
    const std::string table = destination().table.name();
    for (const std::string& path : paths) {
      if (!is_interrupted()) Attempt(path, [&] { Begin(path); });
    }
    while (!followed_.empty() && !is_interrupted()) {
      for (auto at = followed_.begin(); at != followed_.end();) {
        at = Poll(*at) ? std::next(at) : followed_.erase(at);
      }
      Pause(kPollMillis);
    }
    for (Followed& followed : followed_) Print(followed.load.file().path(), followed.load.tally());
    std::printf("Loaded %s into %s.\n", Counted(entries_, "entry", "entries").c_str(),
                table.c_str());
    return !has_failed_ && (options_.follows || !is_interrupted());
  }

 private:
  Destination& destination() {
    return destination_ ? *destination_ : destination_.emplace(connection_, options_.table);
  }

  // Returns false for a failure that waiting will not cure.
  template <typename Step>
  bool Attempt(const std::string& path, const Step& step, bool may_wait = false) {
    try {
      step();
      return true;
    } catch (const Interrupted&) {
      if (!options_.follows) Report(NameOf(path) + ": interrupted, so nothing of it is loaded");
      destination_.reset();
      return true;
    } catch (const std::runtime_error& problem) {
      destination_.reset();  // Closing the connection rolls back.
      const auto* error = dynamic_cast<const DatabaseError*>(&problem);
      if (may_wait && error != nullptr && error->is_passing()) {
        ReportRarely(std::string("waiting for the database: ") + problem.what());
        return true;
      }
      Report(NameOf(path) + ": " + problem.what());
      has_failed_ = true;
      return false;
    }
  }

  void Begin(const std::string& path) {
    auto file = std::make_unique<LogFile>(path, options_.encoding);
    if (file->is_pipe()) {
      Tally committed;
      const bool is_whole = Attempt(path, [&] {
        LoadPipe(destination().connection, destination().table, *file, options_, committed);
      });
      if (is_whole || committed.entries > 0) Print(path, committed);
    } else if (options_.follows) {
      followed_.push_back({FileLoad(std::move(file), options_)});
    } else {
      FileLoad load(std::move(file), options_);
      LoadNews(load, FileLoad::Extent::kAll);
      Print(path, load.tally());
    }
  }

  void LoadNews(FileLoad& load, FileLoad::Extent extent) {
    const std::string& path = load.file().path();
    // The older lines go first, as afterwards nothing would show that there had been a rotation.
    load.LoadNews(destination(), extent, [&] {
      if (path != "-" && destination().ledger().KnowsPath(StoredPath(path))) FinishRotated(path);
    });
  }

  // The file that used to have this path may have got more lines before it was renamed or copied.
  void FinishRotated(const std::string& path) {
    namespace fs = std::filesystem;
    const fs::path current = fs::absolute(path);
    std::optional<Destination> own;  // A failure here must leave the caller's connection alone.
    std::error_code ignored;
    for (const fs::directory_entry& other :
         fs::directory_iterator(current.parent_path(), ignored)) {
      const std::string name = other.path().filename();
      if (!name.starts_with(current.stem().string()) || name == current.filename() ||
          !other.is_regular_file(ignored))
        continue;
      try {
        FileLoad load(std::make_unique<LogFile>(other.path(), options_.encoding), options_,
                      StoredPath(path));
        if (!own) own.emplace(connection_, options_.table);
        load.LoadNews(*own, FileLoad::Extent::kAll, [] {});
        if (load.tally().entries > 0) Print(other.path(), load.tally());
      } catch (const Refusal& refusal) {
        own.reset();
        ReportRarely(name + " may have the rest of a rotated file, but: " + refusal.what());
      }
    }
  }

  // Returns whether to go on following it.
  bool Poll(Followed& followed) {
    LogFile& file = followed.load.file();
    if (file.Refresh()) {
      followed.is_due = true;
      followed.changed_at = Clock::now();
    }
    const Clock::duration quiet = Clock::now() - followed.changed_at;
    const bool takes_rest = followed.load.has_unfinished_line() && quiet > kWaitForLineEnd;
    const bool is_well = Attempt(
        file.path(),
        [&] {
          if (followed.is_due || takes_rest) {
            followed.is_due = true;
            LoadNews(followed.load,
                     takes_rest ? FileLoad::Extent::kAll : FileLoad::Extent::kWholeLines);
            followed.is_due = false;
          }
          std::error_code ignored;
          if (!followed.has_successor && file.was_moved() &&
              std::filesystem::is_regular_file(file.path(), ignored)) {
            followed_.push_back(
                {FileLoad(std::make_unique<LogFile>(file.path(), options_.encoding), options_)});
            followed.has_successor = true;
            followed.changed_at = Clock::now();
          }
        },
        true);
    const bool is_over = followed.has_successor && !followed.is_due &&
                         Clock::now() - followed.changed_at > kWaitAfterMove;
    if (is_well && !is_over) return true;
    Print(file.path(), followed.load.tally());
    return false;
  }

  static std::string NameOf(const std::string& path) {
    return path == "-" ? "standard input" : path;
  }

  void Print(const std::string& path, const Tally& tally) {
    entries_ += tally.entries;
    std::printf("%s\n", tally.Describe(NameOf(path), zone_).c_str());
    std::fflush(stdout);
  }

  const ConnectionOptions& connection_;
  const LoadOptions& options_;
  const std::string& zone_;
  std::optional<Destination> destination_;
  std::list<Followed> followed_;
  int64_t entries_ = 0;
  bool has_failed_ = false;
};

}  // namespace

bool LoadFiles(const ConnectionOptions& connection, const LoadOptions& options,
               const std::vector<std::string>& paths, const std::string& assumed_zone) {
  return Loader(connection, options, assumed_zone).Run(paths);
}

}  // namespace columnar::ingest
