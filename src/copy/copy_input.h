#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "pg/compat_load.h"

namespace columnar {

// Reads the bytes of a COPY from its client, file or program, well ahead of the rows.
class CopyInput {
 public:
  // Takes over what `copy` has read but not used. A round is what is parsed at once.
  CopyInput(CopyFromState copy, size_t round_bytes);

  // Waits for bytes that no earlier call has returned, or for the end. Then returns all that has
  // not been consumed, which is valid until the next call.
  std::string_view NextRound();
  // Reads what comes promptly, for the next round.
  void ReadAhead();
  void Consume(size_t bytes) { begin_ += bytes; }

  // Whether the last round had all that there is.
  bool IsLastRound() const { return has_ended_ && round_end_ == bytes_.size(); }
  // Lets PostgreSQL's COPY load what has not been consumed, and returns the number of its rows.
  uint64_t HandBack();

 private:
  static int Feed(void* out, int least, int most);

  // Appends up to that many bytes; none only at the end, or for a message without data.
  void Read(size_t most);
  void ReceiveMessage();
  bool IsReadySoon() const;

  CopyFromState copy_;
  bool is_from_client_;
  size_t round_bytes_;
  Buffer<char> bytes_;
  size_t begin_ = 0;
  size_t round_end_ = 0;
  bool has_ended_ = false;
  // Raised only after the rows before it, as PostgreSQL does.
  std::optional<std::string> client_failure_;
};

}  // namespace columnar
