#include "base/file_format.h"

#include <glib.h>
#include <string.h>

constexpr size_t PREFIX_BYTES = 65536;

/* A short signature includes the header fields after it, so that raw data rarely match. */
static const struct {
    const char *pattern, *description;
} signatures[] = {
    {"\\x7fELF[\\x01\\x02]", "an ELF file, such as a hardware .aocx, an object or an executable"},
    {"stallcast program ", "a program that `stallcast compile` wrote"},
    {"\\x93NUMPY", "a NumPy array"},
    {"!<arch>\\n", "an ar archive"},
    {"BC\\xc0\\xde", "LLVM bitcode"},
    {"MZ.{58}..\\x00\\x00.{0,1024}PE\\x00\\x00", "a Windows executable"},
    {"SOF\\x00|POF\\x00", "a Quartus programming file"},
    {"PK(\\x03\\x04|\\x05\\x06)", "a ZIP archive, such as .npz or .xlsx"},
    {"\\x1f\\x8b\\x08[\\x00-\\x1f]", "a gzip file"},
    {"BZh[1-9]1AY&SY", "a bzip2 file"},
    {"\\xfd7zXZ\\x00", "an xz file"},
    {"\\x28\\xb5\\x2f\\xfd", "a Zstandard file"},
    {"7z\\xbc\\xaf\\x27\\x1c", "a 7-Zip archive"},
    {"Rar!\\x1a\\x07", "a RAR archive"},
    {".{257}ustar", "a tar archive"},
    {"%PDF-", "a PDF document"},
    {"\\xd0\\xcf\\x11\\xe0\\xa1\\xb1\\x1a\\xe1", "a Microsoft Office document"},
    {"SQLite format 3\\x00", "an SQLite database"},
    {"\\x89HDF\\r\\n\\x1a\\n", "an HDF5 file"},
    {"MATLAB \\d\\.\\d MAT-file", "a MATLAB file"},
    {"CDF[\\x01\\x02\\x05]", "a NetCDF file"},
    {"SIMPLE  = ", "a FITS file"},
    {"PAR1", "a Parquet file"},
    {"\\x80[\\x04\\x05]\\x95...\\x00{5}", "a Python pickle"},
    {"\\xd4\\xc3\\xb2\\xa1|\\x0a\\x0d\\x0d\\x0a.{4}\\x4d\\x3c\\x2b\\x1a", "a packet capture"},
    {"\\x89PNG\\r\\n\\x1a\\n", "a PNG image"},
    {"\\xff\\xd8\\xff([\\xe0-\\xef]..[A-Za-z]{4}|\\xdb\\x00[\\x43\\x84])", "a JPEG image"},
    {"GIF8[79]a", "a GIF image"},
    {"BM.{4}\\x00{4}..\\x00\\x00[\\x0c\\x28\\x34\\x38\\x6c\\x7c]\\x00{3}", "a BMP image"},
    {"II\\*\\x00|MM\\x00\\*", "a TIFF image"},
    {"P[1-7fF](\\s++|#[^\\n]*+){1,64}(\\d+\\s+\\d|WIDTH)", "a Netpbm image, such as .pgm or .ppm"},
    {"RIFF.{4}[A-Z ]{4}", "a RIFF file, such as .wav or .avi"},
    {"fLaC|OggS\\x00|ID3[\\x02-\\x04]\\x00", "an audio file"},
    {"\\x00\\x00..ftyp|YUV4MPEG2 ", "a video file"},
};

static bool match_prefix(const char *pattern, GRegexMatchFlags flags, const void *data,
                         size_t bytes)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return bytes > 0 &&
           g_regex_match_full(regex, data, (gssize)MIN(bytes, PREFIX_BYTES), 0, flags, NULL, NULL);
}

bool file_format_matches(const char *pattern, const void *data, size_t bytes)
{
    return match_prefix(pattern, 0, data, bytes);
}

const char *file_format_identify(const void *data, size_t bytes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (match_prefix(signatures[i].pattern, G_REGEX_MATCH_ANCHORED, data, bytes))
            return signatures[i].description;
    return NULL;
}

/* `unit_bytes` is 2 for UTF-16, where `low_offset` is the index of a code unit's low byte. */
static bool has_text_characters(const unsigned char *data, size_t bytes, size_t unit_bytes,
                                size_t low_offset)
{
    size_t ascii_count = 0, unit_count = bytes / unit_bytes;
    bool has_newline = false;
    for (size_t i = 0; i < unit_count; i++) {
        const unsigned char *unit = data + i * unit_bytes;
        unsigned code = unit_bytes == 1 ? *unit : unit[low_offset] + 256u * unit[1 - low_offset];
        if (code < ' ' && (code == 0 || !strchr("\b\t\n\v\f\r\x1a\x1b", (int)code)))
            return false;
        ascii_count += code < 0x80;
        has_newline |= code == '\n';
    }
    /* Repeated floats such as 0.1f have no control byte either, but little ASCII and no newline. */
    return has_newline || 2 * ascii_count > unit_count ||
           (unit_bytes == 1 && g_utf8_validate_len((const char *)data, bytes, NULL));
}

bool file_format_is_text(const void *data, size_t bytes)
{
    bytes = MIN(bytes, PREFIX_BYTES);
    bool is_little_endian = bytes >= 2 && memcmp(data, "\xff\xfe", 2) == 0;
    bool is_big_endian = bytes >= 2 && memcmp(data, "\xfe\xff", 2) == 0;
    return bytes > 0 && has_text_characters(data, bytes, is_little_endian || is_big_endian ? 2 : 1,
                                            is_big_endian);
}
