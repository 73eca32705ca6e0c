#include "copy/copy_input.h"

#include <poll.h>

#include <algorithm>
#include <utility>

#include "pg/guard.h"

namespace columnar {
namespace {

// How long rows wait for more to come before they are parsed.
constexpr int kPauseMilliseconds = 20;
constexpr size_t kReadBytes = size_t{64} << 10;
constexpr int kMaxDataMessageBytes = MaxAllocSize - 1;
constexpr int kMaxOtherMessageBytes = 10000;

// COPY's data source takes no argument.
CopyInput* fed_input = nullptr;

[[noreturn]] void ReportLostClient() {
  ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
          errmsg("unexpected EOF on client connection with an open transaction"));
}

// Returns the message's type. Jumps.
int ReadCopyMessage(StringInfo message) {
  HOLD_CANCEL_INTERRUPTS();
  pq_startmsgread();
  const int type = pq_getbyte();
  if (type == EOF) ReportLostClient();
  if (std::string_view("dcfHS").find(static_cast<char>(type)) == std::string_view::npos) {
    ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
            errmsg("unexpected message type 0x%02X during COPY from stdin", type));
  }
  if (pq_getmessage(message, type == 'd' ? kMaxDataMessageBytes : kMaxOtherMessageBytes) != 0) {
    ReportLostClient();
  }
  RESUME_CANCEL_INTERRUPTS();
  return type;
}

}  // namespace

CopyInput::CopyInput(CopyFromState copy, size_t round_bytes)
    : copy_(copy),
      is_from_client_(copy->copy_src == COPY_FRONTEND),
      round_bytes_(round_bytes),
      has_ended_(copy->raw_reached_eof) {
  bytes_.append(copy->raw_buf + copy->raw_buf_index, RAW_BUF_BYTES(copy));
  copy->raw_buf_index = copy->raw_buf_len = 0;
}

void CopyInput::ReceiveMessage() {
  StringInfo message = copy_->fe_msgbuf;
  const int type = pg::Call([&] { return ReadCopyMessage(message); });
  if (type == 'd') return;
  if (type == 'f') client_failure_ = pg::Call([&] { return pq_getmsgstring(message); });
  has_ended_ = type == 'c' || type == 'f';
  resetStringInfo(message);
}

void CopyInput::Read(size_t most) {
  const size_t before = bytes_.size();
  if (is_from_client_) {
    StringInfo message = copy_->fe_msgbuf;
    if (message->cursor == message->len) ReceiveMessage();
    const int count = static_cast<int>(std::min<size_t>(most, message->len - message->cursor));
    bytes_.append(message->data + message->cursor, count);
    message->cursor += count;
  } else {
    bytes_.resize(before + most);
    bytes_.resize(before + fread(&bytes_[before], 1, most, copy_->copy_file));
    if (ferror(copy_->copy_file) != 0) {
      pg::Call([] {
        ereport(ERROR, errcode_for_file_access(), errmsg("could not read from COPY file: %m"));
      });
    }
    has_ended_ = bytes_.size() == before;
  }
  copy_->bytes_processed += bytes_.size() - before;
  pg::CheckForInterrupts();
}

bool CopyInput::IsReadySoon() const {
  if (is_from_client_) {
    return copy_->fe_msgbuf->cursor < copy_->fe_msgbuf->len || pg::HasBufferedClientInput() ||
           pg::Call([] { return pg::AwaitClientInput(kPauseMilliseconds); });
  }
  pollfd source = {fileno(copy_->copy_file), POLLIN, 0};
  return poll(&source, 1, kPauseMilliseconds) > 0;
}

void CopyInput::ReadAhead() {
  // The current round is being read, so the buffer must not move.
  const size_t end = std::min(round_end_ + round_bytes_, bytes_.capacity());
  while (!has_ended_ && bytes_.size() < end && IsReadySoon()) {
    Read(std::min(kReadBytes, end - bytes_.size()));
  }
}

std::string_view CopyInput::NextRound() {
  // Moving is most of the work of reading, so there is room for several rounds.
  constexpr size_t kRoundsOfRoom = 4;
  if (round_end_ + 2 * round_bytes_ > bytes_.capacity() && begin_ > 0) {
    std::copy(bytes_.begin() + begin_, bytes_.end(), bytes_.begin());
    bytes_.resize(bytes_.size() - begin_);
    round_end_ -= std::exchange(begin_, 0);
  }
  while (!has_ended_ && (bytes_.size() == round_end_ ||
                         (bytes_.size() < round_end_ + round_bytes_ && IsReadySoon()))) {
    Read(kReadBytes);
  }
  round_end_ = bytes_.size();
  if (!has_ended_) bytes_.reserve(round_end_ - begin_ + kRoundsOfRoom * round_bytes_);
  pgstat_progress_update_param(PROGRESS_COPY_BYTES_PROCESSED,
                               static_cast<int64>(copy_->bytes_processed));
  return {bytes_.data() + begin_, round_end_ - begin_};
}

int CopyInput::Feed(void* out, int /*least*/, int most) {
  return pg::Entry([&] {
    CopyInput& input = *fed_input;
    while (input.begin_ == input.bytes_.size() && !input.has_ended_) {
      input.begin_ = 0;
      input.bytes_.clear();
      input.Read(kReadBytes);
      input.copy_->bytes_processed -= input.bytes_.size();
    }
    const size_t count = std::min<size_t>(most, input.bytes_.size() - input.begin_);
    if (count == 0 && input.client_failure_) {
      throw Error(ERRCODE_QUERY_CANCELED, "COPY from stdin failed: " + *input.client_failure_);
    }
    std::copy_n(input.bytes_.data() + input.begin_, count, static_cast<char*>(out));
    input.begin_ += count;
    return static_cast<int>(count);
  });
}

uint64_t CopyInput::HandBack() {
  const bool lacks_header = copy_->cur_lineno == 0 && copy_->opts.header_line != COPY_HEADER_FALSE;
  copy_->raw_reached_eof =
      !lacks_header && has_ended_ && begin_ == bytes_.size() && !client_failure_;
  if (copy_->raw_reached_eof) return 0;
  copy_->bytes_processed -= bytes_.size() - begin_;
  copy_->copy_src = COPY_CALLBACK;
  copy_->data_source_cb = Feed;
  // A default or a check could run another COPY.
  struct Feeding {
    CopyInput* outer;
    ~Feeding() { fed_input = outer; }
  } const feeding = {std::exchange(fed_input, this)};
  const uint64_t rows = pg::Call([&] { return CopyFrom(copy_); });
  // What a client sends after the marker \. is ignored.
  char ignored[BLCKSZ];
  while (is_from_client_ && pg::Call([&] { return Feed(ignored, 1, sizeof ignored); }) > 0) {
  }
  return rows;
}

}  // namespace columnar
