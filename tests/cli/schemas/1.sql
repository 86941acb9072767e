-- A database as version 1 wrote it.
PRAGMA application_id = 1397773397;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE run (
    id             INTEGER PRIMARY KEY,
    uid            TEXT NOT NULL UNIQUE,
    label          TEXT NOT NULL,
    commit_id      TEXT,
    started        TEXT NOT NULL,
    job            TEXT NOT NULL,
    shards         INTEGER NOT NULL,
    repetition     INTEGER NOT NULL,
    samples        INTEGER NOT NULL,
    stops_early    INTEGER NOT NULL,
    device         TEXT NOT NULL,
    device_kind    TEXT NOT NULL,
    threads        INTEGER,
    cache_bytes    INTEGER,
    memory_bytes   INTEGER,
    driver         TEXT,
    runtime        TEXT,
    vendor_library TEXT,
    version        TEXT,
    compiler       TEXT,
    build_type     TEXT,
    build_id       TEXT,
    accepted       TEXT
);
INSERT INTO run VALUES(1,'7708b633e6767ebc','example','0123abc','2026-12-25T13:24:23.409Z','95a8c61dfed13284aa5fcd1ae58e473d',1,0,3,0,'AMD EPYC','cpu',2,33554432,25273536512,NULL,NULL,NULL,'0.1.0','GNU 12.2.0','Release','df4e2388a9db41d450dc57d804bb4ec01aaa1448',NULL);
CREATE TABLE part (
    id        INTEGER PRIMARY KEY,
    uid       TEXT NOT NULL UNIQUE,
    run       INTEGER NOT NULL REFERENCES run,
    shard     INTEGER NOT NULL,
    host      TEXT,
    command   TEXT,
    read_gbps REAL,
    started   TEXT NOT NULL,
    finished  TEXT,
    UNIQUE (run, shard)
);
INSERT INTO part VALUES(1,'f23a6fe08b417092',1,0,'node','sparsetune bench z.mtx bad.mtx --kernels csr --kernels coo --precision f64,c64 --samples 3 --label example --commit 0123abc',11.111655232329006537,'2026-12-25T13:24:23.410Z','2026-12-25T13:24:23.677Z');
CREATE TABLE matrix (
    id           INTEGER PRIMARY KEY,
    hash         TEXT NOT NULL UNIQUE,
    fingerprint  TEXT NOT NULL,
    name         TEXT NOT NULL,
    group_name   TEXT,
    kind         TEXT,
    rows         INTEGER NOT NULL,
    cols         INTEGER NOT NULL,
    nnz          INTEGER NOT NULL,
    is_complex   INTEGER NOT NULL,
    row_min      INTEGER NOT NULL,
    row_max      INTEGER NOT NULL,
    row_stddev   REAL NOT NULL,
    histogram    TEXT NOT NULL,
    features     TEXT,
    picture_rows INTEGER NOT NULL,
    picture_cols INTEGER NOT NULL,
    picture      BLOB NOT NULL
);
INSERT INTO matrix VALUES(1,'65345460d97a82a1555e03515fc50497','1d24aafabffffeebd23ed58cd9a30e93','z',NULL,NULL,2,2,2,1,1,1,0.0,'[0,2]','{"rows":2}',2,2,X'ff00ff00');
CREATE TABLE variant (
    id                INTEGER PRIMARY KEY,
    name              TEXT NOT NULL,
    kernel            TEXT NOT NULL,
    format            TEXT NOT NULL,
    is_vendor         INTEGER NOT NULL,
    is_vendor_default INTEGER NOT NULL,
    is_selectable     INTEGER NOT NULL,
    is_deterministic  INTEGER NOT NULL,
    UNIQUE (name, kernel, format, is_vendor, is_vendor_default, is_selectable, is_deterministic)
);
INSERT INTO variant VALUES(1,'csr','csr','csr',0,0,1,1);
INSERT INTO variant VALUES(2,'coo','coo','coo',0,0,1,0);
CREATE TABLE problem (
    id          INTEGER PRIMARY KEY,
    run         INTEGER NOT NULL REFERENCES run,
    part        INTEGER NOT NULL REFERENCES part,
    matrix      INTEGER REFERENCES matrix,
    name        TEXT NOT NULL,
    source      TEXT NOT NULL,
    op          TEXT NOT NULL,
    op_args     TEXT NOT NULL,
    precision   TEXT NOT NULL,
    flops       INTEGER,
    moved_bytes INTEGER,
    floor_bytes INTEGER,
    disturbance TEXT
);
INSERT INTO problem VALUES(1,1,1,1,'z','z.mtx','spmv','','f64',4,68,48,NULL);
INSERT INTO problem VALUES(2,1,1,1,'z','z.mtx','spmv','','c64',16,68,48,NULL);
CREATE TABLE timing (
    problem        INTEGER NOT NULL REFERENCES problem,
    variant        INTEGER NOT NULL REFERENCES variant,
    status         TEXT NOT NULL CHECK (status IN ('ok', 'skipped', 'wrong', 'failed')),
    reason         TEXT,
    warm_us        REAL,
    warm_samples   BLOB,
    stream_us      REAL,
    stream_samples BLOB,
    cold_us        REAL,
    cold_samples   BLOB,
    convert_us     REAL,
    bytes          INTEGER,
    peak_bytes     INTEGER,
    error          REAL,
    PRIMARY KEY (problem, variant),
    CHECK (status = 'ok' OR coalesce(warm_us, stream_us, cold_us, convert_us) IS NULL)
) WITHOUT ROWID;
INSERT INTO timing VALUES(1,1,'skipped','the matrix is complex and f64 is real; use c64 or c128',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO timing VALUES(1,2,'skipped','the matrix is complex and f64 is real; use c64 or c128',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO timing VALUES(2,1,'ok',NULL,0.39803788065910339355,X'99fed23e9fcbcb3e826fca3e',0.39951723814010620117,X'868dcc3e96bf1a40ac4ecb3e',5.4679999351501464843,X'85ebd940dbf9ae40560e4d40',1.2820000648498535156,36,36,4.5212662058702335343e-08);
INSERT INTO timing VALUES(2,2,'ok',NULL,0.95133626461029052734,X'5cd2833fc68a733f3a406e3f',0.95385259389877319335,X'af2f743fbad5713fd79b743f',6.1989998817443847656,X'7268cd40355ec640e5d09a40',2.6339998245239257812,36,44,4.5212662058702335343e-08);
CREATE TABLE finalist (
    problem        INTEGER NOT NULL REFERENCES problem,
    role           TEXT NOT NULL,
    variant        INTEGER NOT NULL REFERENCES variant,
    warm_us        REAL,
    warm_samples   BLOB,
    stream_us      REAL,
    stream_samples BLOB,
    cold_us        REAL,
    cold_samples   BLOB,
    PRIMARY KEY (problem, role)
) WITHOUT ROWID;
INSERT INTO finalist VALUES(2,'own',1,0.40984132885932922363,X'b9d6d13efe7dde3e2f67d03e',0.41965636610984802246,X'9f59de3e33ddd63e8a65d33e',6.4400000572204589843,X'4c37a940a01aff407b14ce40');
CREATE TABLE bad_input (
    part   INTEGER NOT NULL REFERENCES part,
    source TEXT NOT NULL,
    name   TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (part, source)
) WITHOUT ROWID;
INSERT INTO bad_input VALUES(1,'bad.mtx','bad','bad.mtx:1: the file ends before its size line; it may be cut short');
CREATE UNIQUE INDEX problem_key ON problem (run, ifnull(matrix, 0), name, op, op_args, precision);
CREATE INDEX problem_source ON problem (part, source);
CREATE VIEW runs AS
SELECT r.uid AS run, r.label, r.commit_id, r.started,
       CASE WHEN count(p.finished) = r.shards THEN max(p.finished) END AS finished,
       r.device, r.device_kind, r.threads, r.cache_bytes, r.memory_bytes,
       avg(p.read_gbps) AS read_gbps,
       r.driver, r.runtime, r.vendor_library, r.version, r.compiler, r.build_type, r.build_id,
       group_concat(DISTINCT p.host) AS host, min(p.command) AS command,
       r.samples, r.stops_early, r.repetition, r.shards, count(p.finished) AS shards_finished
FROM run r LEFT JOIN part p ON p.run = r.id
GROUP BY r.id;
CREATE VIEW matrices AS
SELECT hash AS matrix_id, name AS matrix, fingerprint, group_name, kind, rows, cols, nnz,
       is_complex, row_min, row_max, 1.0 * nnz / max(rows, 1) AS row_mean, row_stddev,
       histogram, picture_rows, picture_cols, picture, features
FROM matrix;
CREATE VIEW timings AS
SELECT r.uid AS run, r.label, r.started, r.device, r.device_kind,
       m.hash AS matrix_id, p.name AS matrix, m.rows, m.cols, m.nnz, p.op, p.op_args, p.precision,
       v.format, v.kernel, v.name AS variant,
       v.is_vendor, v.is_vendor_default, v.is_selectable, v.is_deterministic,
       t.status, t.reason, t.warm_us, t.cold_us, t.stream_us, t.convert_us,
       t.bytes, t.peak_bytes, t.error, p.flops, p.moved_bytes, p.floor_bytes,
       p.flops / t.warm_us / 1e3 AS gflops, p.moved_bytes / t.warm_us / 1e3 AS gbps,
       p.disturbance, t.warm_samples, t.cold_samples, t.stream_samples
FROM timing t
JOIN problem p ON p.id = t.problem
JOIN run r ON r.id = p.run
JOIN variant v ON v.id = t.variant
LEFT JOIN matrix m ON m.id = p.matrix;
CREATE VIEW speedups AS
SELECT r.uid AS run, r.label, r.started, r.device, r.device_kind,
       m.hash AS matrix_id, p.name AS matrix, m.rows, m.cols, m.nnz, p.op, p.op_args, p.precision,
       ov.name AS own_variant, ov.format AS own_format,
       bv.name AS vendor_best_variant, dv.name AS vendor_default_variant,
       o.warm_us AS own_us, b.warm_us AS vendor_best_us, d.warm_us AS vendor_default_us,
       b.warm_us / o.warm_us AS speedup_over_best, d.warm_us / o.warm_us AS speedup_over_default,
       o.cold_us AS own_cold_us, b.cold_us AS vendor_best_cold_us,
       d.cold_us AS vendor_default_cold_us,
       o.stream_us AS own_stream_us, b.stream_us AS vendor_best_stream_us,
       d.stream_us AS vendor_default_stream_us,
       p.flops, p.moved_bytes, p.floor_bytes,
       p.flops / o.warm_us / 1e3 AS gflops, p.moved_bytes / o.warm_us / 1e3 AS gbps,
       p.disturbance
FROM problem p
JOIN run r ON r.id = p.run
LEFT JOIN matrix m ON m.id = p.matrix
LEFT JOIN finalist o ON o.problem = p.id AND o.role = 'own'
LEFT JOIN finalist b ON b.problem = p.id AND b.role = 'vendor_best'
LEFT JOIN finalist d ON d.problem = p.id AND d.role = 'vendor_default'
LEFT JOIN variant ov ON ov.id = o.variant
LEFT JOIN variant bv ON bv.id = b.variant
LEFT JOIN variant dv ON dv.id = d.variant
WHERE coalesce(o.variant, b.variant, d.variant) IS NOT NULL;
CREATE VIEW bad_inputs AS
SELECT r.uid AS run, r.label, b.name AS matrix, b.source, b.reason
FROM bad_input b
JOIN part p ON p.id = b.part
JOIN run r ON r.id = p.run;
COMMIT;
