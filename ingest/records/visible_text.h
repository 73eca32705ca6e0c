#pragma once

#include <string>
#include <string_view>

// PostgreSQL's text holds neither a zero byte nor invalid UTF-8. Such a byte is written as \xE9.
namespace columnar::ingest {

// How many bytes at the start of the text need no escape.
size_t StorablePrefix(std::string_view text);
// The length of the character at the start of the text, or 0 if it needs an escape.
size_t StorableCharacter(std::string_view text);

void AppendEscapedByte(std::string& out, char byte);
void AppendVisible(std::string& out, std::string_view text);
std::string Visible(std::string_view text);

// For a message: in quotes, cut short, and with no control characters.
std::string Quoted(std::string_view text);

std::string Hex(std::string_view bytes);
std::string Base64(std::string_view bytes);
// These throw BadRecord.
std::string FromHex(std::string_view text);
std::string FromBase64(std::string_view text);

}  // namespace columnar::ingest
