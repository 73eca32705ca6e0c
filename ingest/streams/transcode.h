#pragma once

#include <memory>

#include "ingest/streams/byte_source.h"

namespace columnar::ingest {

// Gives UTF-8, with the bytes that the encoding does not define escaped. Throws a Refusal for an
// encoding that iconv does not know.
std::unique_ptr<ByteSource> Transcoding(const std::string& encoding,
                                        std::unique_ptr<ByteSource> encoded);

}  // namespace columnar::ingest
