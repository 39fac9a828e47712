#include "platform/io/tables/block_reader.hpp"

#include <isa-l/igzip_lib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "platform/io/system/files.hpp"

namespace joulectl {
namespace {

constexpr std::size_t block_size = 64 << 10;

bool is_gzip(int file) {
  std::array<char, 2> mark{};
  return pread(file, mark.data(), mark.size(), 0) > 0 && mark == std::array{'\x1F', '\x8B'};
}

}  // namespace

BlockReader::BlockReader(int file, std::string_view name) : file_(file), name_(name) {
  if (struct stat status{}; fstat(file, &status) == 0)
    size_ = static_cast<std::size_t>(status.st_size);
  if (!is_gzip(file)) return;
  gzip_ = std::make_unique<inflate_state>();
  isal_inflate_init(gzip_.get());
  gzip_->crc_flag = ISAL_GZIP;
}

BlockReader::~BlockReader() = default;

Result<std::size_t> BlockReader::append_to(std::string& bytes) {
  return gzip_ ? append_unpacked(bytes) : append_stored(bytes);
}

double BlockReader::progress() const {
  return offset_ < size_ ? static_cast<double>(offset_) / static_cast<double>(size_) : 1;
}

Result<std::size_t> BlockReader::append_stored(std::string& bytes) {
  const std::size_t before = bytes.size();
  bytes.resize(before + block_size);
  const ssize_t size = TEMP_FAILURE_RETRY(
      pread(file_, bytes.data() + before, block_size, static_cast<off_t>(offset_)));
  if (size < 0) return fail(Fault::bad_input, "{}", fail_with_errno("read", name_).value().message);
  bytes.resize(before + static_cast<std::size_t>(size));
  offset_ += bytes.size() - before;
  return bytes.size() - before;
}

/// A whole block is kept at hand, since ISA-L misreads a member's header that comes in pieces.
Result<> BlockReader::refill() {
  if (gzip_->avail_in >= block_size) return {};
  packed_.erase(0, packed_.size() - gzip_->avail_in);
  return append_stored(packed_).map([&](std::size_t) {
    gzip_->next_in = reinterpret_cast<std::uint8_t*>(packed_.data());
    gzip_->avail_in = static_cast<std::uint32_t>(packed_.size());
  });
}

Result<std::size_t> BlockReader::append_unpacked(std::string& bytes) {
  const std::size_t before = bytes.size();
  bytes.resize(before + block_size);
  inflate_state& gzip = *gzip_;
  gzip.next_out = reinterpret_cast<std::uint8_t*>(bytes.data() + before);
  gzip.avail_out = block_size;
  while (gzip.avail_out > 0) {
    if (auto filled = refill(); !filled) return fail(filled.error());
    const bool is_at_end = gzip.avail_in == 0;
    if (gzip.block_state == ISAL_BLOCK_FINISH) {
      if (is_at_end) break;
      isal_inflate_reset(&gzip);  // for the next member
    }
    const std::uint32_t room = gzip.avail_out;
    if (isal_inflate(&gzip) != ISAL_DECOMP_OK)
      return fail(Fault::bad_input, "{} is a damaged gzip file; copy it again", name_);
    if (is_at_end && gzip.avail_out == room && gzip.block_state != ISAL_BLOCK_FINISH)
      return fail(Fault::bad_input, "{} is a gzip file that is cut short; copy it again", name_);
  }
  bytes.erase(bytes.size() - gzip.avail_out);
  return bytes.size() - before;
}

}  // namespace joulectl
