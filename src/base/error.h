#pragma once

#include <exception>
#include <string>
#include <utility>

namespace columnar {

// The SQLSTATEs that code without PostgreSQL's headers raises.
namespace sqlstate {
inline constexpr char kFeatureNotSupported[] = "0A000";
inline constexpr char kNumericValueOutOfRange[] = "22003";
inline constexpr char kDivisionByZero[] = "22012";
inline constexpr char kInvalidRegularExpression[] = "2201B";
inline constexpr char kCharacterNotInRepertoire[] = "22021";
inline constexpr char kInvalidParameterValue[] = "22023";
inline constexpr char kProgramLimitExceeded[] = "54000";
inline constexpr char kInternalError[] = "XX000";
inline constexpr char kDataCorrupted[] = "XX001";
inline constexpr char kIndexCorrupted[] = "XX002";
}  // namespace sqlstate

// printf into a string.
[[gnu::format(printf, 1, 2)]] std::string Format(const char* format, ...);

// An error for the user, worded in PostgreSQL's style:
//   throw Error(sqlstate::kDataCorrupted, "block is damaged").Detail("...").Hint("...");
class Error : public std::exception {
 public:
  Error(const char* sqlstate, std::string message);
  // Takes one of PostgreSQL's ERRCODE_ values.
  Error(int errcode, std::string message) : errcode_(errcode), message_(std::move(message)) {}

  Error&& Detail(std::string detail) && {
    detail_ = std::move(detail);
    return std::move(*this);
  }
  Error&& Hint(std::string hint) && {
    hint_ = std::move(hint);
    return std::move(*this);
  }

  const char* what() const noexcept override { return message_.c_str(); }
  int errcode() const { return errcode_; }
  std::string sqlstate() const;
  const std::string& detail() const { return detail_; }
  const std::string& hint() const { return hint_; }

 private:
  int errcode_ = 0;
  std::string message_;
  std::string detail_;
  std::string hint_;
};

}  // namespace columnar
