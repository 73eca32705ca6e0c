#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vector/kernels/regex/dfa.h"

namespace columnar::regex {

struct Span {
  size_t begin = kNowhere;
  size_t end = kNowhere;

  bool is_set() const { return begin != kNowhere; }
  std::string_view In(std::string_view text) const { return text.substr(begin, end - begin); }
};

// Finds a program's matches in text that lies in a Buffer.
class Finder {
 public:
  explicit Finder(Program program);
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;

  TextEncoding encoding() const { return program_.palette.encoding; }
  int captures() const { return program_.captures; }

  bool Matches(std::string_view text);
  // The first match that begins at or after `from`, which may lie beyond the text.
  Span Find(std::string_view text, size_t from);
  // The one after `previous`, when all are wanted.
  Span FindNext(std::string_view text, Span previous);

  // A match and its captures, by their numbers.
  const std::vector<Span>& Capture(std::string_view text, Span match);

 private:
  struct Node {
    Node(const Part& source, Palette& palette);

    const Part* part;
    Dfa dfa;
    std::optional<size_t> characters;  // if all its matches have the same length
    std::vector<Node> nodes;
  };

  void StudyStart();
  // The first place at or after `from` where a match might begin.
  size_t NextStart(std::string_view text, size_t from) const;
  void Dissect(Node& node, std::string_view text, Span span);
  size_t Split(Node& left, Node& right, std::string_view text, Span span);

  Program program_;
  Node whole_;
  Dfa search_;
  bool is_anchored_ = false;
  bool may_be_empty_ = false;
  std::string prefix_;  // of every match
  std::array<bool, 256> may_start_{};
  std::vector<Span> spans_;
};

using FinderPtr = std::unique_ptr<Finder>;

}  // namespace columnar::regex
