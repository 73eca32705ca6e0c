// A synthetic IV: the HMAC of the bytes authenticates them, and starts the stream that hides them.
// PostgreSQL has no cipher of its own.

#include "pg/sealing.h"

#include <algorithm>
#include <array>

#include "pg/guard.h"

extern "C" {
#include <access/xlog.h>
#include <catalog/pg_control.h>
#include <common/hmac.h>
#include <common/sha2.h>
}

namespace columnar::pg {
namespace {

constexpr size_t kTagBytes = 16;

enum class KeyUse : uint8_t { kTag, kStream };
using Digest = std::array<uint8_t, PG_SHA256_DIGEST_LENGTH>;

Digest KeyedDigest(KeyUse use, uint64_t number, std::string_view bytes) {
  const std::array<uint64_t, 2> prefix = {static_cast<uint64_t>(use), number};
  const auto raw = [](const void* data) { return static_cast<const uint8*>(data); };
  return Call([&] {
    Digest digest;
    pg_hmac_ctx* hmac = pg_hmac_create(PG_SHA256);
    if (pg_hmac_init(hmac, raw(GetMockAuthenticationNonce()), MOCK_AUTH_NONCE_LEN) < 0 ||
        pg_hmac_update(hmac, raw(prefix.data()), sizeof prefix) < 0 ||
        pg_hmac_update(hmac, raw(bytes.data()), bytes.size()) < 0 ||
        pg_hmac_final(hmac, digest.data(), digest.size()) < 0) {
      elog(ERROR, "could not compute an HMAC: %s", pg_hmac_error(hmac));
    }
    pg_hmac_free(hmac);
    return digest;
  });
}

std::string TagOf(std::string_view bytes, uint64_t purpose) {
  const Digest digest = KeyedDigest(KeyUse::kTag, purpose, bytes);
  return {digest.begin(), digest.begin() + kTagBytes};
}

// Its own inverse.
std::string Masked(std::string_view bytes, std::string_view tag) {
  std::string masked(bytes);
  for (size_t begin = 0; begin < masked.size(); begin += sizeof(Digest)) {
    CheckForInterrupts();
    const Digest stream = KeyedDigest(KeyUse::kStream, begin, tag);
    for (size_t at = begin; at < std::min(masked.size(), begin + stream.size()); ++at) {
      masked[at] = static_cast<char>(masked[at] ^ stream[at - begin]);
    }
  }
  return masked;
}

}  // namespace

std::string Seal(std::string_view bytes, uint64_t purpose) {
  const std::string tag = TagOf(bytes, purpose);
  return tag + Masked(bytes, tag);
}

std::optional<std::string> Unseal(std::string_view sealed, uint64_t purpose) {
  if (sealed.size() < kTagBytes) return std::nullopt;
  std::string bytes = Masked(sealed.substr(kTagBytes), sealed.substr(0, kTagBytes));
  if (TagOf(bytes, purpose) != sealed.substr(0, kTagBytes)) return std::nullopt;
  return bytes;
}

}  // namespace columnar::pg
