#include "datasets/read/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 17 };

struct spt_unpacker {
    const char *path;
    int descriptor;
    gzFile gzip;            /* libarchive ignores gzip's checksum, so zlib undoes an outer gzip */
    struct archive *outer;  /* the file */
    struct archive *inner;  /* an archive's member, which may itself be compressed */
    const char *gzip_fault; /* libarchive would word it as a short file */
    bool is_archive;
    bool at_end;
    locale_t utf8; /* for members' names; may be absent */
    char gzip_chunk[CHUNK_BYTES];
    char member_chunk[CHUNK_BYTES];
};

static const char *reason_of(struct archive *archive) {
    const char *reason = archive_error_string(archive);
    return reason != NULL ? reason : "unreadable data";
}

static spt_status damaged(const spt_unpacker *unpacker, struct archive *archive) {
    SPT_CHECK(archive_errno(archive) != ENOMEM, SPT_ERROR_MEMORY,
              "%s: out of host memory while unpacking", unpacker->path);
    SPT_CHECK(archive_errno(archive) != EIO, SPT_ERROR_IO, "%s: %s", unpacker->path, strerror(EIO));
    return SPT_FAIL(SPT_ERROR_INVALID,
                    "%s: cannot be unpacked (%s); if it is damaged or cut short, fetch it again",
                    unpacker->path,
                    unpacker->gzip_fault != NULL ? unpacker->gzip_fault : reason_of(archive));
}

/* Each is enabled by name, because "all" would link libxml2 and ICU. */
static struct archive *new_reader(void) {
    struct archive *archive = archive_read_new();
    if (archive != NULL) {
        (void)archive_read_support_filter_gzip(archive);
        (void)archive_read_support_filter_bzip2(archive);
        (void)archive_read_support_filter_xz(archive);
        (void)archive_read_support_filter_zstd(archive);
        (void)archive_read_support_format_empty(archive);
        (void)archive_read_support_format_raw(archive);
    }
    return archive;
}

static la_ssize_t pull_gzip(struct archive *archive, void *self, const void **chunk) {
    spt_unpacker *unpacker = self;
    *chunk = unpacker->gzip_chunk;
    const int got = gzread(unpacker->gzip, unpacker->gzip_chunk, CHUNK_BYTES);
    int error = Z_OK;
    (void)gzerror(unpacker->gzip, &error);
    if (error != Z_OK) {
        unpacker->gzip_fault = error == Z_BUF_ERROR ? "truncated gzip data" : "damaged gzip data";
        archive_set_error(archive, error == Z_ERRNO ? errno : EINVAL, "%s", unpacker->gzip_fault);
        return -1;
    }
    return got;
}

static la_ssize_t pull_member(struct archive *archive, void *self, const void **chunk) {
    spt_unpacker *unpacker = self;
    *chunk = unpacker->member_chunk;
    const la_ssize_t got = archive_read_data(unpacker->outer, unpacker->member_chunk, CHUNK_BYTES);
    if (got < 0) {
        archive_set_error(archive, archive_errno(unpacker->outer), "%s",
                          reason_of(unpacker->outer));
    }
    return got < 0 ? -1 : got;
}

static spt_status open_outer(spt_unpacker *unpacker) {
    struct archive *outer = unpacker->outer = new_reader();
    SPT_CHECK(outer != NULL, SPT_ERROR_MEMORY, "%s: out of host memory", unpacker->path);
    (void)archive_read_support_format_tar(outer);
    (void)archive_read_support_format_zip(outer);
    char magic[2];
    int result = ARCHIVE_OK;
    if (pread(unpacker->descriptor, magic, 2, 0) == 2 && memcmp(magic, "\x1f\x8b", 2) == 0) {
        unpacker->gzip = gzdopen(unpacker->descriptor, "rb");
        SPT_CHECK(unpacker->gzip != NULL, SPT_ERROR_MEMORY, "%s: out of host memory",
                  unpacker->path);
        result = archive_read_open(outer, unpacker, NULL, pull_gzip, NULL);
    } else {
        result = archive_read_open_fd(outer, unpacker->descriptor, CHUNK_BYTES);
    }
    return result >= ARCHIVE_WARN ? SPT_OK : damaged(unpacker, outer);
}

spt_status spt_unpacker_open(spt_unpacker **unpacker, const char *path) {
    spt_unpacker *self = *unpacker = calloc(1, sizeof *self);
    SPT_CHECK(self != NULL, SPT_ERROR_MEMORY, "%s: out of host memory", path);
    self->path = path;
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    self->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    SPT_CHECK(self->descriptor >= 0 && fstat(self->descriptor, &file) == 0, SPT_ERROR_INVALID,
              "%s: %s", path, strerror(errno));
    SPT_CHECK(!S_ISDIR(file.st_mode), SPT_ERROR_INVALID, "%s: is a folder, not a file", path);
    return open_outer(self);
}

void spt_unpacker_close(spt_unpacker *unpacker) {
    if (unpacker == NULL) {
        return;
    }
    (void)archive_read_free(unpacker->inner);
    (void)archive_read_free(unpacker->outer);
    if (unpacker->gzip != NULL) {
        (void)gzclose(unpacker->gzip);
    } else if (unpacker->descriptor >= 0) {
        (void)close(unpacker->descriptor);
    }
    if (unpacker->utf8 != (locale_t)0) {
        freelocale(unpacker->utf8);
    }
    free(unpacker);
}

/* A tar file ends before the gzip stream around it, whose checksum comes last. */
static spt_status drain_gzip(spt_unpacker *unpacker) {
    for (la_ssize_t got = unpacker->gzip != NULL && unpacker->is_archive; got != 0;) {
        const void *chunk = NULL;
        got = pull_gzip(unpacker->outer, unpacker, &chunk);
        if (got < 0) {
            return damaged(unpacker, unpacker->outer);
        }
    }
    return SPT_OK;
}

static spt_status find_member(spt_unpacker *unpacker, const char **member) {
    while (!unpacker->at_end) {
        struct archive_entry *entry = NULL;
        errno = 0; /* with a stale ENOMEM, libarchive exits on a name that it cannot convert */
        const int result = archive_read_next_header(unpacker->outer, &entry);
        if (result == ARCHIVE_EOF) {
            unpacker->at_end = true;
            SPT_TRY(drain_gzip(unpacker));
        } else if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
            return damaged(unpacker, unpacker->outer);
        } else if (archive_entry_filetype(entry) == AE_IFREG) {
            const char *name = archive_entry_pathname(entry);
            unpacker->is_archive = archive_format(unpacker->outer) != ARCHIVE_FORMAT_RAW;
            *member = name != NULL && name[0] != '\0' ? name : "?";
            *member = unpacker->is_archive ? *member : "";
            break;
        }
    }
    return SPT_OK;
}

spt_status spt_unpacker_next(spt_unpacker *unpacker, const char **member) {
    (void)archive_read_free(unpacker->inner);
    unpacker->inner = NULL;
    *member = NULL;
    const locale_t before = uselocale(unpacker->utf8);
    const spt_status status = find_member(unpacker, member);
    (void)uselocale(before);
    return status;
}

static spt_status open_inner(spt_unpacker *unpacker) {
    struct archive *inner = unpacker->inner = new_reader();
    SPT_CHECK(inner != NULL, SPT_ERROR_MEMORY, "%s: out of host memory", unpacker->path);
    struct archive_entry *entry = NULL;
    const bool opened = archive_read_open(inner, unpacker, NULL, pull_member, NULL) == ARCHIVE_OK &&
                        archive_read_next_header(inner, &entry) >= ARCHIVE_WARN;
    return opened ? SPT_OK : damaged(unpacker, inner);
}

spt_status spt_unpacker_read(spt_unpacker *unpacker, void *to, int64_t bytes, int64_t *got) {
    *got = 0;
    if (unpacker->is_archive && unpacker->inner == NULL) {
        SPT_TRY(open_inner(unpacker));
    }
    struct archive *source = unpacker->is_archive ? unpacker->inner : unpacker->outer;
    while (*got < bytes && archive_format(source) != ARCHIVE_FORMAT_EMPTY) {
        const la_ssize_t more =
            archive_read_data(source, (char *)to + *got, (size_t)(bytes - *got));
        if (more <= 0) {
            return more == 0 ? SPT_OK : damaged(unpacker, source);
        }
        *got += more;
    }
    return SPT_OK;
}

spt_status spt_unpacker_drain(spt_unpacker *unpacker) {
    char rest[1 << 14];
    for (int64_t got = sizeof rest; !unpacker->at_end && got == sizeof rest;) {
        SPT_TRY(spt_unpacker_read(unpacker, rest, sizeof rest, &got));
    }
    return SPT_OK;
}

bool spt_unpacker_can_reopen(const spt_unpacker *unpacker) {
    return lseek(unpacker->descriptor, 0, SEEK_CUR) >= 0;
}
