#include "base/error.h"

#include <cstdarg>
#include <cstdio>

namespace columnar {
namespace {

// PostgreSQL packs the five characters of a SQLSTATE into six bits each.
constexpr int kSqlstateLength = 5;
constexpr int kSqlstateBits = 6;
constexpr int kSqlstateMask = (1 << kSqlstateBits) - 1;

}  // namespace

std::string Format(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(nullptr, 0, format, arguments);
  va_end(arguments);
  std::string text(length > 0 ? length : 0, '\0');
  va_start(arguments, format);
  vsnprintf(text.data(), text.size() + 1, format, arguments);
  va_end(arguments);
  return text;
}

Error::Error(const char* sqlstate, std::string message) : message_(std::move(message)) {
  for (int i = 0; i < kSqlstateLength; ++i) {
    errcode_ |= ((sqlstate[i] - '0') & kSqlstateMask) << (i * kSqlstateBits);
  }
}

std::string Error::sqlstate() const {
  std::string text;
  for (int i = 0; i < kSqlstateLength; ++i) {
    text += static_cast<char>('0' + ((errcode_ >> (i * kSqlstateBits)) & kSqlstateMask));
  }
  return text;
}

}  // namespace columnar
