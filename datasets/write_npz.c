/* The zip records are written here, in their 64-bit form, because libarchive's writers cannot be
 * linked statically without libxml2. */
#include "datasets/write_npz.h"

#include <string.h>
#include <zlib.h>

#include "core/matrix.h"

/* An .npy file starts with a signature, a version, the length of its description, and that. */
enum { HEADER_BYTES = 128, PREFIX_BYTES = 10 };
enum { ZIP64_VERSION = 45, FIRST_OF_1980 = 0x21 };

typedef struct {
    const char *name;
    const char *type; /* NumPy's name for it */
    int64_t count;    /* -1 for a scalar */
    int64_t element_bytes;
    const void *data;
    /* Known once it is written */
    int64_t offset;
    int64_t bytes;
    int64_t crc;
} member;

typedef struct {
    FILE *file;
    int64_t at;
    bool ok;
} output;

/* A little-endian number. -1 says that the value is in a 64-bit record. */
typedef struct {
    int bytes;
    int64_t value;
} field;

static void put(output *out, const void *data, int64_t bytes) {
    out->ok = out->ok && (bytes == 0 || fwrite(data, (size_t)bytes, 1, out->file) == 1);
    out->at += bytes;
}

static void put_fields(output *out, const field *fields, int count) {
    for (int i = 0; i < count; i++) {
        put(out, &fields[i].value, fields[i].bytes);
    }
}

/* The record before a member's data, or its longer twin in the directory. */
static void put_record(output *out, const member *m, bool in_directory) {
    const int64_t name_bytes = (int64_t)strlen(m->name);
    const int64_t wide_bytes = in_directory ? 24 : 16;
    const field start[] = {{4, in_directory ? 0x02014b50 : 0x04034b50}, {2, ZIP64_VERSION}};
    /* The version needed, flags and method, time, date, CRC, both sizes, and two lengths. */
    const field shared[] = {{2, ZIP64_VERSION}, {4, 0},  {2, 0},          {2, FIRST_OF_1980},
                            {4, m->crc},        {8, -1}, {2, name_bytes}, {2, 4 + wide_bytes}};
    const field place[] = {{2, 0}, {8, 0}, {4, -1}}; /* comment, disk and attributes, offset */
    const field wide[] = {{2, 1}, {2, wide_bytes}, {8, m->bytes}, {8, m->bytes}, {8, m->offset}};
    put_fields(out, start, in_directory ? 2 : 1);
    put_fields(out, shared, SPT_COUNT(shared));
    put_fields(out, place, in_directory ? SPT_COUNT(place) : 0);
    put(out, m->name, name_bytes);
    put_fields(out, wide, in_directory ? 5 : 4);
}

static void put_member(output *out, member *m) {
    char shape[24] = "";
    char description[HEADER_BYTES - PREFIX_BYTES];
    char header[HEADER_BYTES + 1] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, sizeof description, 0};
    if (m->count >= 0) {
        (void)snprintf(shape, sizeof shape, "%lld,", (long long)m->count);
    }
    (void)snprintf(description, sizeof description,
                   "{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", m->type, shape);
    (void)snprintf(header + PREFIX_BYTES, sizeof header - PREFIX_BYTES, "%-*s\n",
                   (int)sizeof description - 1, description);

    const int64_t bytes = (m->count < 0 ? 1 : m->count) * m->element_bytes;
    const uLong crc = crc32_z(0, (const Bytef *)header, HEADER_BYTES);
    m->crc = (int64_t)(bytes > 0 ? crc32_z(crc, m->data, (size_t)bytes) : crc);
    m->offset = out->at;
    m->bytes = HEADER_BYTES + bytes;
    put_record(out, m, false);
    put(out, header, HEADER_BYTES);
    put(out, m->data, bytes);
}

static void put_directory(output *out, const member *members, int count) {
    const int64_t start = out->at;
    for (int i = 0; i < count; i++) {
        put_record(out, &members[i], true);
    }
    const field wide_end[] = {{4, 0x06064b50}, {8, 44},    {2, ZIP64_VERSION}, {2, ZIP64_VERSION},
                              {8, 0},          {8, count}, {8, count},         {8, out->at - start},
                              {8, start}};
    const field locator[] = {{4, 0x07064b50}, {4, 0}, {8, out->at}, {4, 1}};
    const field end[] = {{4, 0x06054b50}, {4, 0}, {2, count}, {2, count}, {8, -1}, {2, 0}};
    put_fields(out, wide_end, SPT_COUNT(wide_end));
    put_fields(out, locator, SPT_COUNT(locator));
    put_fields(out, end, SPT_COUNT(end));
}

static const char *dtype_of(spt_value_type type) {
    switch (type) {
    case SPT_F32:
        return "<f4";
    case SPT_F64:
        return "<f8";
    case SPT_C64:
        return "<c8";
    case SPT_C128:
        return "<c16";
    case SPT_F16: /* no source is read in these */
    case SPT_BF16:
        break;
    }
    return "";
}

bool spt_put_npz(FILE *file, const void *content) {
    const spt_matrix *a = content;
    const int64_t shape[] = {a->rows, a->cols};
    member members[] = {
        {"format.npy", "|S3", -1, 3, .data = "csr"},
        {"shape.npy", "<i8", 2, sizeof *shape, .data = shape},
        {"indptr.npy", "<i4", a->rows + 1, sizeof(int32_t), .data = a->row_ptr},
        {"indices.npy", "<i4", a->nnz, sizeof(int32_t), .data = a->col_idx},
        {"data.npy", dtype_of(a->type), a->nnz, spt_value_bytes(a->type), .data = a->values},
    };
    output out = {.file = file, .ok = true};
    for (int i = 0; i < SPT_COUNT(members); i++) {
        put_member(&out, &members[i]);
    }
    put_directory(&out, members, SPT_COUNT(members));
    return out.ok;
}
