#pragma once

#include <cstdint>
#include <string_view>

namespace hornbeam {

// The value of zlib's crc32(data, previous), several times sooner on long inputs. With zlib's own,
// the checksum is the largest part of loading a model.
uint32_t crc32(std::string_view data, uint32_t previous);

}  // namespace hornbeam
